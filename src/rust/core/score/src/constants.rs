//! Every number that the method's results depend on, apart from limits of iteration and guards
//! against zero.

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
    /// A sample's most abundant taxa count no more in its size than the next one does. They are this
    /// share of the taxa that the typical sample has.
    dominant_share = 0.1;
    /// Units with the same levels of the adjusted factors form a block, if they are this many.
    least_block = 15.0;
    /// Numeric covariates may act along curves while each column has this many degrees of freedom.
    freedom_a_column = 10.0;
    /// If such blocks and curves leave less than this share of the trait's variance, it is itself
    /// made of the covariates, and they are not used.
    least_left = 0.2;
    /// A numeric trait's value is wild if it lies further beyond the others than those range, with
    /// this share of them left out at each end.
    wild_share = 0.05;
    /// A taxon is fully reliable with this many carriers, or with half of the units.
    enough_carriers = 25.0;

    /// The lowest level lies this far under a taxon's low log shares, and so scores its presence.
    presence_gap = 2.5;
    /// Its weight in the prevalence score is this times the share of zeros.
    presence_weight = 2.5;
    /// Added to each level's sum of squares. Else a level at which nearly all samples score the same
    /// would seem precise, and one of them would decide.
    unseen = 0.25;
    /// Added to the diagonal of the correlations of the levels, or tables, that are mixed.
    ridge = 0.1;
    /// No taxon comes in smaller clumps than the copies of one molecule. Those are taken to be the
    /// clumps that this share of the taxa fall below.
    smoothest = 0.1;
    /// The share of the crowding that acts on molecules.
    of_molecules = 1.0;
    /// The relative error of that.
    misfit = 0.3;

    /// The shift is estimated from at most this many taxa.
    most_voters = 256.0;
    /// None counts as more precise than this many times the typical one, so that the abundant taxa
    /// cannot outvote the rest.
    precision_cap = 2.5;
    /// The width of Welsch's weight function, in standard errors.
    width = 1.1;
    /// A shift that moves the typical z-value by less than this is taken out along a straight line.
    negligible = 0.5;

    /// No unit's chance of a trait's rarer value is less than this share of its block's.
    least_chance = 0.25;
    /// With fewer degrees of freedom than this, the taxa pool their relabellings.
    small_study = 16.0;
    /// The variance of a taxon in such a study is its own, but for this share of the typical one.
    moderation = 0.5;
    /// The share of the global test's level that goes to the strongest taxon.
    to_strongest = 0.1;

    /// A log fold change beyond this, between the trait's low and high values, counts as infinite.
    furthest = 10.0;
    x1 = 0.0;
    x2 = 0.0;
    x3 = 0.0;
}
