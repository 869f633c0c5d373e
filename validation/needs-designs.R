# Designs that each need one piece of the score test. They are designs as designs.R describes them.

hard <- new.env()
sys.source(file.path("validation", "hard-designs.R"), hard)
basic <- hard$basic

# Thins a third of the taxa, so that they follow `driver` as well, up or down.
driven <- function(drawn, driver, spread = 1) {
  for (j in basic$pick(seq_len(ncol(drawn$counts)), ncol(drawn$counts) / 3)) {
    change <- rnorm(1, sd = spread) * driver
    drawn$counts[, j] <- basic$thin(drawn$counts[, j], exp(change - max(change)))
  }
  drawn
}

# A skewed number drives the trait and the taxa, both by its logarithm.
curved_confounder <- function(counts) {
  function() {
    confounder <- rexp(300)
    push <- as.vector(scale(log(confounder + 0.1)))
    driven(hard$dealt(counts, trait = rbinom(300, 1, plogis(1.5 * push)), confounder)(), push)
  }
}

# The old are most of the few cases, and the only ones to have some of the taxa.
rare_disease <- function(counts) {
  function() {
    age <- runif(300, -2, 2)
    drawn <- hard$dealt(counts, trait = rbinom(300, 1, plogis(1.3 * age - 2.7)), confounder = age)()
    driven(drawn, age, spread = 2)
  }
}

# A measurement varies far more among patients, and so do the taxa that only they have.
spread_by_group <- function(counts) {
  function() {
    is_ill <- seq_len(200) <= 50
    drawn <- hard$dealt(counts, trait = rnorm(200) * (0.2 + is_ill), confounder = is_ill)()
    driven(drawn, is_ill, spread = 6)
  }
}

# One arm's taxa change with time, and the user has multiplied that out.
arm_by_time <- function(counts) {
  time <- rep(0:3, 50) / 3
  hard$dealt(counts, trait = time * rep(0:1, each = 100), time, subject = gl(50, 4))
}

# The trait is the square of the number that is adjusted for.
squared_term <- function(counts) {
  function() {
    confounder <- runif(150, -1.5, 1.5)
    hard$dealt(counts, trait = confounder^2, confounder)()
  }
}

# Patients were sampled five times, and controls once.
sampled_more <- function(counts) {
  subject <- rep(1:80, rep(c(1, 5), each = 40))
  hard$dealt(counts, trait = as.numeric(subject > 40), subject = factor(subject))
}

# One value is the code for a missing one. The taxa follow what it should have been.
coded_value <- function(counts) {
  draw <- hard$planted_in(hard$measured(counts, identity), 2)
  function(null) {
    study <- draw(null)
    study$samples$trait[1] <- 999
    study
  }
}

needs_designs <- function() {
  gut <- basic$public$real_study("crc-16s")$counts
  draws <- list(
    "curved-confounder" = hard$planted_in(curved_confounder(gut), 3),
    "rare-disease" = hard$planted_in(rare_disease(gut)),
    "spread-by-group" = hard$planted_in(spread_by_group(gut), 2),
    "arm-by-time" = hard$planted_in(arm_by_time(gut), 20),
    "squared-term" = hard$planted_in(squared_term(gut), 2),
    "sampled-more" = hard$planted_in(sampled_more(gut)),
    "coded-value" = coded_value(gut)
  )
  lapply(draws, basic$design)
}
