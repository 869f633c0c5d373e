# test_abundance(), with its defaults and so with its intervals.

# One table with a binary trait, and so many covariates. Every taxon passes the filter.
one_table <- function(n, taxa, covariates = 1, sparse = FALSE) {
  force(n)
  force(taxa)
  function(papers) {
    study <- combiseq::simulate_study(
      n,
      community = taxa,
      depth = c(counts = 100 * taxa),
      n.causal = 10,
      theta = 1 / taxa / 2,
      tau = 1 / taxa / 10,
      missing = 0,
      seed = 1
    )
    set.seed(1)
    noise <- matrix(
      rnorm(n * covariates),
      n,
      dimnames = list(NULL, paste0("x", seq_len(covariates)))
    )
    counts <- study$tables$counts
    list(
      tables = if (sparse) Matrix::Matrix(counts, sparse = TRUE) else counts,
      formula = ~trait,
      data = cbind(study$samples, noise),
      adjust = reformulate(colnames(noise), env = globalenv())
    )
  }
}

# A fiftieth of the cells are filled, so every taxon passes the filter.
sparse_table <- function(n, taxa) {
  function(papers) {
    set.seed(1)
    rows <- vapply(seq_len(taxa), \(j) sort(sample.int(n, n / 50)), integer(n / 50))
    names <- list(paste0("s", seq_len(n)), paste0("t", seq_len(taxa)))
    counts <- Matrix::sparseMatrix(
      i = as.vector(rows),
      p = 0:taxa * nrow(rows),
      x = stats::rgeom(length(rows), 0.1) + 1,
      dimnames = names
    )
    data <- data.frame(trait = seq_len(n) %% 2, row.names = names[[1]])
    list(tables = counts, formula = ~trait, data = data)
  }
}

run_score <- function(input, threads = 1) {
  do.call(combiseq::test_abundance, c(input, n.cores = threads, verbose = FALSE))
}

linda <- list(package = "MicrobiomeStat", run = function(input) {
  formula <- paste("~", paste(c("trait", all.vars(input$adjust)), collapse = " + "))
  suppressWarnings(MicrobiomeStat::linda(
    t(as.matrix(input$tables)),
    input$data,
    formula,
    verbose = FALSE
  ))
})

beside_linda <- function(..., goal = list(speedup = 10)) {
  list(input = one_table(...), ours = run_score, rival = linda, goal = goal)
}

# Com2seq() has the permutations of the paper's Table 1.
beside_com2seq <- function(study, permutations) {
  force(study)
  force(permutations)
  input <- \(papers) papers$paper_study(papers$folder, study)
  ours <- function(x) {
    own <- \(values, table) if (!is.null(values)) data.frame(values, row.names = rownames(table))
    each <- \(first, second) list(own(first, x$table1), own(second, x$table2))
    adjust <- if (!is.null(x$C1)) each(x$C1, x$C2)
    run_score(list(tables = x[1:2], formula = each(x$Y1, x$Y2), adjust = adjust))
  }
  run <- \(x) {
    do.call(combiseq::Com2seq, c(x, n.perm.max = permutations, n.cores = 1, verbose = FALSE))
  }
  rival <- list(package = "combiseq", label = "Com2seq()", run = run)
  list(input = input, ours = ours, rival = rival, goal = list(speedup = 30))
}

versus <- function(case, speedup, input, ours = run_score, ...) {
  list(input = input, ours = ours, versus = case, goal = list(speedup = speedup), ...)
}

five_terms <- function(input) {
  run_score(replace(input, c("formula", "adjust"), list(update(input$adjust, ~ trait + .), NULL)))
}

list(
  "score-60x100" = beside_linda(60, 100),
  "score-200x300" = beside_linda(200, 300),
  "score-1000x500" = beside_linda(1000, 500),
  "score-5000x1000" = beside_linda(5000, 1000),
  "score-biobank" = beside_linda(
    20000,
    2000,
    10,
    TRUE,
    goal = list(speedup = 10, megabytes = 3000)
  ),
  "score-sparse" = list(
    input = sparse_table(20000, 40000),
    ours = run_score,
    goal = list(megabytes = 3000)
  ),
  "score-origins" = beside_com2seq("origins", 50000),
  "score-diet" = beside_com2seq("diet", 10000),
  "score-base" = list(input = one_table(500, 200, 4), ours = run_score),
  "score-five-terms" = versus("score-base", 1 / 4, one_table(500, 200, 4), five_terms),
  "score-tenfold-samples" = versus("score-base", 1 / 12, one_table(5000, 200, 4)),
  "score-tenfold-taxa" = versus("score-base", 1 / 12, one_table(500, 2000, 4)),
  "score-one-thread" = list(input = one_table(5000, 1000), ours = run_score, wall = TRUE),
  "score-two-threads" = versus(
    "score-one-thread",
    1.8,
    one_table(5000, 1000),
    \(input) run_score(input, 2),
    wall = TRUE,
    two_threads = TRUE
  )
)
