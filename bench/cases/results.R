# The rivals of Com-2seq, and what is done with a result. "small" is the bundled study. "large" has
# 500 samples and 1,000 taxa that all pass the filter. Both have a trait of three levels.

small <- function() {
  study <- combiseq::example_study
  both <- intersect(rownames(study$amplicon), rownames(study$shotgun))
  tables <- lapply(study[c("amplicon", "shotgun")], \(x) x[both, ])
  list(tables = tables, data = study$samples, Y = ~diet)
}

large <- function() {
  study <- combiseq::simulate_study(
    trait = gl(3, 1, 500),
    community = rep(1, 1000),
    causal = 1:100,
    depth = c(1e5, 1e6),
    theta = 5e-4,
    tau = 1e-4,
    missing = 0,
    seed = 1
  )
  list(tables = study$tables, data = study$samples, Y = ~trait)
}

run <- function(test, study) {
  do.call(test, c(study, seed = 1, n.perm.max = 10000, n.cores = 1, verbose = FALSE))
}

# A plot costs little until it is drawn.
drawn <- function(plot) {
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  print(plot)
}

on_study <- list(
  "com-seq" = \(study) run(combiseq::com_seq, study),
  "com-p" = \(study) run(combiseq::com_p, study),
  "com-count" = \(study) run(combiseq::com_count, study)
)

on_result <- list(
  "tidy" = \(x) combiseq::tidy(x),
  "glance" = \(x) combiseq::glance(x),
  "print" = \(x) utils::capture.output(print(x)),
  "summary" = \(x) summary(x),
  "pairwise-contrasts" = \(x) combiseq::pairwise_contrasts(x, n.cores = 1, verbose = FALSE),
  "effects-by-table" = \(x) combiseq::effects_by_table(x, n.cores = 1),
  "check-reference" = \(x) combiseq::check_reference(x, n.cores = 1, verbose = FALSE),
  "plot-effects" = \(x) drawn(plot(x)),
  "plot-volcano" = \(x) drawn(plot(x, "volcano")),
  "plot-taxa" = \(x) drawn(combiseq::plot_taxa(x)),
  "plot-agreement" = \(x) drawn(combiseq::plot_agreement(x)),
  "plot-overlap" = \(x) drawn(combiseq::plot_overlap(x))
)

cases_of <- function(size, study) {
  cases <- c(
    lapply(on_study, \(ours) list(input = \(papers) study(), ours = ours)),
    lapply(on_result, \(ours) list(input = \(papers) run(combiseq::com_seq, study()), ours = ours))
  )
  stats::setNames(cases, paste("results", size, names(cases), sep = "-"))
}

c(cases_of("small", small), cases_of("large", large))
