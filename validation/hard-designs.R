# Ordinary studies that break a test which takes all samples to be alike, or every read to be seen.
# They are designs as designs.R describes them, on real tables with random labels.

basic <- new.env()
sys.source(file.path("validation", "designs.R"), basic)

# A layout is a function that draws the `counts`, their `samples`, and the `cause` that the taxa
# follow if that is not the trait itself. Of the taxa that are in the share `present` of samples,
# 15% change `fold` times for each unit of the cause, up or down.
planted_in <- function(layout, fold = 4, present = 0.25) {
  function(null) {
    drawn <- layout()
    x <- drawn$counts
    cause <- if (is.null(drawn$cause)) drawn$samples$trait else drawn$cause
    causal <- if (null) character() else basic$by_prevalence(from = present)(list(x))
    effect <- stats::setNames(sample(c(-1, 1), length(causal), replace = TRUE) * log(fold), causal)
    loss <- outer(cause, effect) -
      rep(pmax(effect * min(cause), effect * max(cause)), each = nrow(x))
    is_simple <- ncol(drawn$samples) == 1 && all(cause %in% 0:1)
    presence <- if (is_simple) basic$lost_carriers(x[, causal], effect)
    x[, causal] <- basic$thin(x[, causal], exp(loss))
    list(
      tables = list(counts = x),
      samples = `rownames<-`(drawn$samples, rownames(x)),
      causal = causal,
      presence = presence,
      effect = if (identical(cause, drawn$samples$trait)) effect else effect * NA
    )
  }
}

# Layouts ------------------------------------------------------------------------------------------

# The columns in `...` go to as many rows of `counts`, chosen at random.
dealt <- function(counts, ...) {
  samples <- data.frame(...)
  \() list(counts = counts[sample.int(nrow(counts), nrow(samples)), ], samples = samples)
}

halves <- function(counts, n) dealt(counts, trait = rep(0:1, n / 2))

# Each subject with four visits or more has the trait at just one of them.
single_flare <- function(study) {
  subject <- study$samples$subject
  is_regular <- table(subject)[as.character(subject)] >= 4
  counts <- study$counts[is_regular, ]
  subject <- subject[is_regular]
  function() {
    flares <- vapply(split(seq_along(subject), subject), basic$pick, 0L)
    trait <- as.numeric(seq_along(subject) %in% flares)
    list(counts = counts, samples = data.frame(trait, subject))
  }
}

# Only patients can have the trait, and their disease has real effects of its own.
treated_patients <- function(counts, is_patient) {
  function() {
    trait <- as.numeric(is_patient & runif(length(is_patient)) < 0.5)
    list(counts = counts, samples = data.frame(trait, confounder = is_patient))
  }
}

# All 30 cases are in the smaller of two batches, and each batch favours other taxa.
extra_controls <- function(counts) {
  batch <- factor(rep(1:2, c(60, 120)))
  layout <- dealt(counts, trait = c(rep(0:1, 30), numeric(120)), confounder = batch)
  function() {
    drawn <- layout()
    bias <- matrix(rlnorm(2 * ncol(counts), sdlog = 2), nrow = 2)
    expected <- proportions(drawn$counts * bias[batch, ], 1) * rowSums(drawn$counts)
    drawn$counts[] <- stats::rpois(length(expected), expected)
    drawn
  }
}

# The cause is normal, and the trait is what `measure()` makes of it.
measured <- function(counts, measure) {
  function() {
    cause <- rnorm(100)
    c(dealt(counts, trait = measure(cause))(), list(cause = cause))
  }
}

# What happens to the reads afterwards -------------------------------------------------------------

with_floor <- function(draw, floor) {
  force(floor)
  basic$altered(draw, \(x, trait) x * (x >= floor))
}

# In 30% of the cases one more taxon overgrows the others, which keep 1% of their reads.
overgrown <- function(draw) {
  function(null) {
    study <- draw(null)
    if (null) {
      return(study)
    }
    x <- study$tables$counts
    winner <- basic$pick(setdiff(names(which(colMeans(x > 0) > 0.3)), study$causal))
    hit <- study$samples$trait == 1 & runif(nrow(x)) < 0.3
    left <- basic$thin(x[hit, ], 0.01)
    left[, winner] <- left[, winner] + rowSums(x[hit, ] - left)
    study$tables$counts[hit, ] <- left
    study$causal <- c(study$causal, winner)
    study$effect[winner] <- NA
    replace(study, "presence", list(NULL))
  }
}

# The designs --------------------------------------------------------------------------------------

# The stool samples of the Human Microbiome Project. `make data` does not get these.
hmp_stool <- function() {
  read <- \(file) basic$public$read_rows("studies", "hmp-both", file)
  counts <- round(as.matrix(read("shotgun.tsv.xz")))
  counts[read("samples.tsv.xz")[rownames(counts), "site"] == "Stool", ]
}

hard_designs <- function() {
  gut <- basic$public$real_study("crc-16s")$counts
  liver <- basic$public$real_study("cirrhosis")
  stool <- tryCatch(hmp_stool(), no_public_data = \(error) {
    message("Left out the design own-run, which needs the study hmp-both.")
  })
  floored <- \(floor) with_floor(basic$shallow_cases(planted_in(halves(gut, 400), 2), 3), floor)
  draws <- list(
    "matched-1-4" = planted_in(dealt(gut, trait = rep(c(1, 0, 0, 0, 0), 40), subject = gl(40, 5))),
    "one-visit" = planted_in(single_flare(basic$public$real_study("infants"))),
    "drug" = planted_in(treated_patients(
      liver$counts[, 1:300],
      liver$samples$group == "Cirrhosis"
    )),
    "control-batch" = planted_in(extra_controls(gut)),
    # Only two of the 40 cases share a run with the controls.
    "own-run" = if (!is.null(stool)) {
      planted_in(dealt(stool, trait = rep(1:0, c(40, 50)), batch = rep(c("a", "b"), c(38, 52))))
    },
    "floor-2" = floored(2),
    "floor-10" = floored(10),
    "dominated" = overgrown(planted_in(halves(gut, 200), 3)),
    "normal-trait" = planted_in(measured(gut, identity), 2),
    "skewed-trait" = planted_in(measured(gut, \(cause) exp(1.5 * cause)), 2),
    "outlying-trait" = planted_in(measured(gut, \(cause) c(30, cause[-1])), 2),
    "small-5" = planted_in(halves(gut, 10), 20, present = 0.7),
    "small-6" = planted_in(halves(gut, 12), 20, present = 0.7)
  )
  lapply(draws[lengths(draws) > 0], basic$design)
}
