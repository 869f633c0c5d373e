# test_links(): a million pairs beside Spearman's cor(), ten times each size, and its functions.

# One feature in ten goes with a taxon. The `shifted` share of them go with a bloom.
linked_study <- function(samples, taxa, features, missing = 0, shifted = 0) {
  set.seed(1)
  named <- \(x, stem) `dimnames<-`(x, list(paste0("s", 1:samples), paste0(stem, seq_len(ncol(x)))))
  logs <- matrix(rnorm(samples * taxa, sd = 1.5), samples)
  values <- matrix(rnorm(samples * features), samples)
  linked <- seq(1, features, by = 10)
  values[, linked] <- values[, linked] + logs[, sample(taxa, length(linked), TRUE)] / 3
  means <- exp(logs + rep(rnorm(taxa, sd = 1.5), each = samples))
  if (shifted > 0) {
    bloom <- rnorm(samples)
    means[, 1] <- rowSums(means) * exp(2 * bloom)
    values[, seq_len(features * shifted)] <- values[, seq_len(features * shifted)] + bloom
  }
  counts <- rpois(length(means), means / rowSums(means) * taxa * exp(rnorm(samples, 3, 0.4)))
  values[runif(length(values)) < missing] <- NA
  list(counts = named(matrix(counts, samples), "t"), features = named(exp(values), "f"))
}

link <- function(study) {
  combiseq::test_links(study$counts, study$features, n.cores = 1, verbose = FALSE)
}

sized <- function(samples, taxa, features, ..., with = list()) {
  force(with)
  sizes <- list(samples, taxa, features, ...)
  c(list(input = \(papers) do.call(linked_study, sizes), ours = link), with)
}

within_times <- function(times, versus) list(versus = versus, goal = list(speedup = 1 / times))

million <- function(...) sized(200, 1000, 1000, ..., with = within_times(10, "links-spearman"))
tenfold <- function(...) sized(..., with = within_times(12, "links-scale-base"))

spearman <- \(study) stats::cor(study$counts, study$features, method = "spearman")

# A real study's first 200 samples, with its columns repeated. About a fifth of the pairs are links.
real_million <- function(name) {
  input <- function(papers) {
    lapply(c(counts = "counts.tsv.xz", features = "metabolome.tsv.xz"), \(file) {
      path <- file.path(papers$folder, "studies", paste0(name, "-metabolome"), file)
      x <- as.matrix(utils::read.delim(path, row.names = 1))
      x <- x[1:200, rep_len(seq_len(ncol(x)), 1000)]
      `colnames<-`(x, make.unique(colnames(x)))
    })
  }
  labels <- paste0("links-", name, c("-spearman", ""))
  ours <- c(list(input = input, ours = link), within_times(10, labels[1]))
  stats::setNames(list(list(input = input, ours = spearman), ours), labels)
}

speed <- list(
  "links-spearman" = list(input = million()$input, ours = spearman),
  "links-million" = million(),
  "links-million-missing" = million(missing = 0.1),
  "links-million-shifted" = million(shifted = 0.2),
  "links-scale-base" = sized(200, 300, 300),
  "links-scale-samples" = tenfold(2000, 300, 300),
  "links-scale-taxa" = tenfold(200, 3000, 300),
  "links-scale-features" = tenfold(200, 300, 3000)
)

drawn <- function(plot) {
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  print(plot)
}

on_result <- list(
  print.links = \(x) utils::capture.output(print(x)),
  tidy.links = \(x) combiseq::tidy(x),
  glance.links = \(x) combiseq::glance(x),
  plot.links = \(x) drawn(plot(x))
)

cases_of <- function(size, study) {
  with_fit <- function(papers) {
    list(
      links = link(study()),
      fit = combiseq::combi(study(), distributions = c("quasi", "gaussian"))
    )
  }
  cases <- c(
    lapply(on_result, \(ours) list(input = \(papers) link(study()), ours = ours)),
    list(
      test_links = list(input = \(papers) study(), ours = link),
      plot_links = list(input = with_fit, ours = \(x) drawn(combiseq::plot_links(x$links, x$fit)))
    )
  )
  stats::setNames(cases, paste("fn", names(cases), size, sep = "-"))
}

small <- function() {
  list(counts = combiseq::example_study$amplicon, features = combiseq::example_study$metabolome)
}

c(
  speed,
  real_million("crc"),
  real_million("ibd"),
  cases_of("small", small),
  cases_of("large", \() linked_study(500, 1000, 200))
)
