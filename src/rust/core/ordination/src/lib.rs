//! Joint ordination of several views.
