# The false discovery rate and the sensitivity of test_links(), on real tables and metabolomes.
#
#   Rscript validation/links.R [PATTERN] [--runs=N] [--fresh] [--saved]
#
# Each feature is shuffled by itself, so that it goes with no taxon. A link is then planted by
# thinning one taxon's reads along one feature. Spearman's test on shares, given the same
# confounders, is there for comparison.

harness <- new.env()
sys.source(file.path("validation", "harness.R"), harness)
real <- harness$public
`%||%` <- harness$`%||%`

most_features <- 40
fdr <- 0.1

metabolome_study <- function(name) {
  features <- as.matrix(real$read_rows("studies", name, "metabolome.tsv.xz"))
  c(real$real_study(name), list(features = features))
}

# A study with a table and no metabolome borrows the values of one.
borrowing_study <- function(name) {
  study <- real$real_study(name)
  features <- metabolome_study("crc-metabolome")$features
  features <- features[rep_len(seq_len(nrow(features)), nrow(study$counts)), ]
  c(study, list(features = `rownames<-`(features, rownames(study$counts))))
}

# Shuffles: each gives the new order of one feature's values ---------------------------------------

any_order <- function(study) sample(nrow(study$counts))

within_groups <- function(groups) {
  stats::ave(seq_along(groups), groups, FUN = \(rows) rows[sample(length(rows))])
}

# What the variables do to a feature stays, as does what they do to the taxa.
keeping <- function(...) \(study) within_groups(interaction(study$samples[c(...)]))

# Subjects with as many samples swap their whole series.
whole_subjects <- function(time) {
  function(study) {
    in_time <- order(study$samples[[time]])
    series <- split(in_time, study$samples$subject[in_time])
    givers <- series[within_groups(lengths(series))]
    unlist(givers)[order(unlist(series))]
  }
}

# Changes to a shuffled study ----------------------------------------------------------------------

normal_scores <- function(x) stats::qnorm(rank(x) / (length(x) + 1))

thin <- function(counts, log_fold) {
  stats::rbinom(length(counts), round(counts), exp(log_fold - max(log_fold)))
}

# A number that drives every feature, not along a line, and a third of the taxa.
confounded <- function(study) {
  driver <- study$samples$driver <- stats::rexp(nrow(study$counts))
  push <- as.vector(scale(log(driver + 0.2)))
  study$features <- apply(study$features, 2, \(x) exp(normal_scores(x) + stats::rnorm(1) * push))
  for (j in sample(ncol(study$counts), ncol(study$counts) / 3)) {
    study$counts[, j] <- thin(study$counts[, j], stats::rnorm(1) * push)
  }
  study
}

# The first ten features go with a depth that varies about 100-fold.
by_depth <- function(study) {
  depth <- stats::rnorm(nrow(study$counts))
  keep <- pmin(3000 * exp(depth) / rowSums(study$counts), 1)
  study$counts[] <- stats::rbinom(length(study$counts), round(study$counts), keep)
  study$features[, 1:10] <- apply(study$features[, 1:10], 2, normal_scores) / 2 + depth
  study
}

# The most abundant taxon blooms with the first feature, and takes the others' reads.
blooming <- function(study, effect = 1.5) {
  depths <- pmin(rowSums(study$counts), 2e4)
  j <- which.max(apply(study$counts / rowSums(study$counts), 2, stats::median))
  study$counts[, j] <- study$counts[, j] * exp(effect * normal_scores(study$features[, 1]) + 1)
  for (i in seq_along(depths)) {
    study$counts[i, ] <- stats::rmultinom(1, depths[i], study$counts[i, ])
  }
  study$truth[j, 1] <- TRUE
  study
}

# In a fifth of the samples one taxon takes all but the share `left` of the reads. Ten features are
# higher there, and so go with that taxon alone.
taken_over <- function(left) {
  function(study) {
    rows <- sample(nrow(study$counts), 150)
    study[c("counts", "samples")] <- lapply(study[c("counts", "samples")], \(x) {
      x[rows, , drop = FALSE]
    })
    is_hit <- stats::runif(150) < 0.2
    j <- sample(which(colMeans(study$counts > 0) > 0.3), 1)
    depths <- rowSums(study$counts)
    study$counts[is_hit, ] <- stats::rbinom(
      length(study$counts[is_hit, ]),
      study$counts[is_hit, ],
      left
    )
    study$counts[, j] <- study$counts[, j] + depths - rowSums(study$counts)
    study$features <- study$features[rows, 1:10]
    study$features[] <- 2 * is_hit + stats::rnorm(1500)
    study$truth <- replace(study$truth[, 1:10], cbind(j, 1:10), TRUE)
    study
  }
}

# A third of each feature is missing, most often where one taxon is abundant.
with_gaps <- function(study) {
  n <- nrow(study$counts)
  for (k in seq_len(ncol(study$features))) {
    share <- study$counts[, sample(ncol(study$counts), 1)] / rowSums(study$counts)
    study$features[sample(n, n / 3, prob = rank(share)^2), k] <- NA
  }
  study
}

genotypes <- function(study) {
  frequencies <- rep(stats::runif(ncol(study$features), 0.02, 0.5), each = nrow(study$features))
  study$features[] <- stats::rbinom(length(frequencies), 2, frequencies)
  study
}

plant <- function(study, links, effect) {
  common <- which(colMeans(study$counts > 0) > 0.3 & rowSums(study$truth) == 0)
  for (j in common[sample(length(common), min(links, length(common)))]) {
    k <- sample(ncol(study$features), 1)
    log_fold <- sample(c(-1, 1), 1) * effect * normal_scores(study$features[, k])
    # Where it can, the taxon keeps its mean number of reads.
    raised <- study$counts[, j] * max(1, min(exp(max(log_fold)), min(study$counts[, j]) / 10))
    study$counts[, j] <- thin(raised, log_fold)
    study$truth[j, k] <- TRUE
  }
  study
}

# The methods: each gives a data frame of `taxon`, `feature`, `p.value` and `q.value` --------------

spearman <- function(study, taxa, adjust) {
  model <- stats::model.matrix(adjust %||% ~1, study$samples)
  left <- function(x) qr.resid(qr(model), apply(x, 2, rank))
  shares <- left((study$counts / rowSums(study$counts))[, taxa])
  features <- left(replace(study$features, is.na(study$features), 0))
  features[is.na(study$features)] <- NA
  r <- suppressWarnings(stats::cor(shares, features, use = "pairwise"))
  freedom <- rep(colSums(!is.na(features)) - ncol(model) - 1, each = nrow(r))
  rows <- expand.grid(taxon = taxa, feature = colnames(r), stringsAsFactors = FALSE)
  rows$p.value <- 2 * stats::pt(-abs(c(r)) * sqrt(freedom / (1 - c(r)^2)), freedom)
  rows$q.value <- stats::p.adjust(rows$p.value, "BH")
  rows[!is.na(rows$p.value), ]
}
outcomes <- function(rows, truth) {
  is_true <- truth[cbind(rows$taxon, rows$feature)]
  found <- rows$q.value < fdr
  c(
    fdr = sum(found & !is_true) / max(sum(found), 1),
    sensitivity = nrow(unique(rows[found & is_true, c("taxon", "feature")])) / sum(truth),
    # The share of null p-values under a level, over that level.
    at.1e2 = mean(rows$p.value[!is_true] < 1e-2) / 1e-2,
    at.1e4 = mean(rows$p.value[!is_true] < 1e-4) / 1e-4
  )
}

cell <- function(
  name,
  shuffle = any_order,
  before = identity,
  after = identity,
  adjust = NULL,
  cluster = NULL,
  links = 20,
  effect = 0.7,
  read = metabolome_study
) {
  delayedAssign("original", read(name))
  run <- function(seed) {
    set.seed(seed + 5000)
    study <- original
    chosen <- study$features[, sample(ncol(study$features), most_features)]
    study$features <- apply(chosen, 2, \(x) x[shuffle(study)])
    rownames(study$features) <- rownames(study$counts)
    study$truth <- crossprod(0 * study$counts, study$features) != 0
    study <- after(plant(before(study), links, effect))
    rows <- combiseq::tidy(suppressWarnings(combiseq::test_links(
      study$counts,
      study$features,
      study$samples,
      adjust,
      cluster,
      n.cores = 1,
      verbose = FALSE
    )))
    rbind(
      test_links = outcomes(rows, study$truth),
      spearman = outcomes(spearman(study, unique(rows$taxon), adjust), study$truth)
    )
  }
  list(runs = if (links > 0) 100 else 200, run = run)
}

repeated <- function(name, time, ...) cell(name, whole_subjects(time), cluster = ~subject, ...)

cells <- list(
  "null-autism" = cell("autism", links = 0),
  "null-gastrectomy" = cell("gastrectomy", links = 0),
  "null-ibd" = cell("ibd-metabolome", links = 0),
  "null-infants-cluster" = repeated("infants", "month", adjust = ~month, links = 0),
  "null-hmp2-cluster" = repeated("hmp2-metabolome", "week", links = 0),
  "shuffled-autism" = cell("autism", effect = 1.2),
  "shuffled-gastrectomy" = cell("gastrectomy"),
  "shuffled-crc" = cell("crc-metabolome", effect = 0.4),
  "shuffled-ibd" = cell("ibd-metabolome", effect = 0.5),
  "confounder-diagnosis" = cell("ibd-metabolome", keeping("group"), adjust = ~group),
  "confounder-surgery" = cell("gastrectomy", keeping("group"), adjust = ~group),
  "confounder-age" = cell("infants", keeping("group", "month"), adjust = ~ group * month),
  "confounder-curved" = cell("crc-metabolome", after = confounded, adjust = ~driver),
  "cluster-infants" = repeated("infants", "month", adjust = ~month),
  "cluster-hmp2" = repeated("hmp2-metabolome", "week"),
  "cluster-confounder" = repeated("hmp2-metabolome", "week", after = confounded, adjust = ~driver),
  "depth" = cell("crc-metabolome", after = by_depth),
  "bloom" = cell("crc-metabolome", after = blooming),
  "bloom-mild" = cell("crc-metabolome", after = \(study) blooming(study, 0.5)),
  # Here the depths are equal but for what planting takes away, so they follow from the taxa.
  "bloom-rarefied" = cell("crc-metabolome", before = blooming),
  "bloom-mild-rarefied" = cell("crc-metabolome", before = \(study) blooming(study, 0.5)),
  "taken-over-95" = cell("crc-16s", after = taken_over(0.05), links = 0, read = borrowing_study),
  "taken-over-99" = cell("crc-16s", after = taken_over(0.01), links = 0, read = borrowing_study),
  "cluster-depth" = repeated("hmp2-metabolome", "week", after = by_depth),
  "missing" = cell("ibd-metabolome", after = with_gaps),
  "genotypes" = cell("twins", before = genotypes, effect = 1.2, read = borrowing_study)
)

harness$report_cells(harness$run_cells("links", cells), "links")
