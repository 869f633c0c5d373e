//! Differential abundance in one or several tables.
