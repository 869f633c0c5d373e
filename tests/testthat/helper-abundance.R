# One table with a binary trait and a confounder, as arguments of locom().
locom_args <- function(..., n = 40) {
  study <- simulate_study(n, community = 60, depth = c(table = 3000), confounder = TRUE, seed = 1)
  args <- list(
    otu.table = study$tables$table,
    Y = study$samples$trait,
    C = study$samples$confounder,
    seed = 1,
    n.perm.max = 1000,
    n.cores = 1,
    verbose = FALSE
  )
  utils::modifyList(args, list(...))
}

# Two tables that overlap in part, as arguments of Com2seq().
com2seq_args <- function(...) {
  study <- combiseq::example_study
  args <- list(
    table1 = study$amplicon,
    table2 = study$shotgun,
    Y1 = ~group,
    C1 = ~ sex + age,
    data = study$samples,
    seed = 1,
    n.perm.max = 1000,
    n.cores = 1,
    verbose = FALSE
  )
  args[names(list(...))] <- list(...)
  args
}

# The fields that the original packages have too.
original_fields <- function(result) {
  unclass(result)[seq_len(match("analysis", names(result)) - 1)]
}

# Runs a case of the reference results, and checks it against both of its files. All but the
# `safeguarded` cases must come out the same by default.
expect_reference_case <- function(name) {
  original <- reference_result(name)
  case <- from_papers("reference_case", name)
  run <- \(...) do.call(case$fun, c(case$args, verbose = FALSE, n.cores = 1, ...))
  ours <- run(safeguards = FALSE)
  safeguarded <- grepl("locom2|continuous|diet", name)
  testthat::expect_identical(identical(original_fields(run()), original_fields(ours)), !safeguarded)
  testthat::expect_identical(names(ours)[seq_along(original)], names(original))
  for (field in names(original)) {
    testthat::expect_identical(typeof(ours[[field]]), typeof(original[[field]]), label = field)
    testthat::expect_identical(attributes(ours[[field]]), attributes(original[[field]]))
  }
  converged <- reference_result(paste0(name, "-converged"))
  for (field in names(converged)) {
    label <- paste(name, field)
    gap <- if (is.numeric(converged[[field]])) abs(ours[[field]] - converged[[field]])
    if (grepl("^(effect|beta)", field)) {
      testthat::expect_lt(max(gap), 1e-4, label = label)
    } else if (grepl("^p[.]global", field)) {
      testthat::expect_lt(gap, 0.01, label = label)
    } else if (grepl("^[pq][.]", field)) {
      testthat::expect_gte(mean(gap <= 0.005), 0.99, label = label)
    } else {
      testthat::expect_equal(ours[[field]], converged[[field]], label = label)
    }
  }
}
