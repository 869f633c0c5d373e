//! Every number that the method's results depend on, apart from limits of iteration and guards
//! against zero. validation/constants.R shows for each of the [`Constants`] a design that needs it.

macro_rules! constants {
    ($($(#[$doc:meta])* $name:ident = $value:expr;)*) => {
        #[derive(Debug, Clone, Copy, PartialEq)]
        pub struct Constants {
            $($(#[$doc])* pub $name: f64,)*
        }

        impl Default for Constants {
            fn default() -> Self {
                Self { $($name: $value,)* }
            }
        }

        impl Constants {
            /// The constant of this name, so that a study of the method can move it.
            pub fn named(&mut self, name: &str) -> Option<&mut f64> {
                match name {
                    $(stringify!($name) => Some(&mut self.$name),)*
                    _ => None,
                }
            }
        }
    };
}

constants! {
    // Prepare

    /// A sample's most abundant taxa count no more in its size than the next one does. They are this
    /// share of the taxa that the typical sample has.
    dominant_share = 0.1;
    /// A number is wild if it lies further beyond the others than those range, with this share of
    /// them left out at each end.
    wild_share = 0.05;
    /// Clusters are evened out if their number of samples goes with the trait by this z-value.
    beyond_chance = 2.0;
    /// Units with the same levels of the adjusted factors form a block, if they are this many.
    least_block = 15.0;
    /// Units whose trait is certain are left out, and blocks are split, if that leaves this share of
    /// the trait's variance.
    least_kept = 0.7;
    /// Numeric covariates may act along curves while each column has this many degrees of freedom.
    freedom_a_column = 20.0;
    /// A curve with less than this share of its variance beside the straight line is only noise.
    least_bend = 0.03;
    /// Curves are used if they leave this share of the trait's variance.
    least_left = 0.1;
    /// Fitted chances are used unless their variance is this many times that of the residuals.
    most_promised = 1.2;

    // Score

    /// A taxon is fully reliable with this many carriers, or with half of the units.
    enough_carriers = 25.0;
    /// Added to each level's sum of squares. Else a level at which nearly all samples score the same
    /// would seem precise, and one of them would decide.
    unseen = 1.0;
    /// No taxon comes in smaller clumps than the copies of one molecule. Those are taken to be the
    /// clumps that this share of the taxa fall below.
    smoothest = 0.1;

    // Centre

    /// No taxon counts as more precise than this many times the typical one, so that the abundant
    /// taxa cannot outvote the rest.
    precision_cap = 2.5;
    /// The width of Welsch's weight function, in standard errors.
    width = 1.0;
    /// Before any data, this share of the crowding acts on molecules, give or take as much.
    of_molecules = 0.5;
    /// The relative error of what that does to one taxon, since not all molecules are alike.
    misfit = 1.2;
    /// With less than this share of steady taxa, effects are measured against the total.
    least_steady = 0.3;
    /// With more than this, they are measured against the typical taxon. In between, against both.
    most_steady = 0.7;

    // Test

    /// In a small block, one unit stands out if it has this share of the residuals' sum of squares.
    stands_out = 0.8;
    /// With fewer degrees of freedom than this, the taxa pool their relabellings.
    small_study = 16.0;
    /// The share of the global test's level that goes to the strongest taxon.
    to_strongest = 0.1;
    /// A taxon counts as a whole discovery at a q-value of zero, and as none from this one on.
    promising = 0.18;
    /// The penalty on the coefficients of the q-values' weights, as so many discoveries that show
    /// nothing.
    penalty = 1.2;
    /// The same for the coefficient of the neighbours.
    neighbours_penalty = 9.0;
    /// Taxa share their noise too, and so lend each other weight. Q-values are multiplied by this.
    neighbours_cost = 1.17;
}

// Limits on the work. Beyond them, results would hardly change.

/// The most taxa of a sample that count as dominant.
pub const MOST_DOMINANT: usize = 8;
/// The shift and the share of steady taxa are estimated from at most this many taxa.
pub const MOST_VOTERS: usize = 128;
/// Up to this many standard errors, a p-value is the normal one.
pub const MODERATE: f64 = 1.5;
/// The most outcomes that one draw has in the saddlepoint.
pub const OUTCOMES: usize = 8;
/// A log fold change beyond this, between the trait's low and high values, counts as infinite.
pub const FURTHEST: f64 = 10.0;
