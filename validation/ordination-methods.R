# The methods of the benchmark. Each takes a list of views and their distributions, and returns the
# `scores` (samples by two dimensions) and the `loadings` (all views' features by two dimensions).

# Centred log ratios of the count views, with half a read added.
clr_views <- function(views, distributions) {
  Map(
    \(x, kind) if (kind == "quasi") log(x + 0.5) - rowMeans(log(x + 0.5)) else x,
    views,
    distributions
  )
}

by_combi <- function(...) {
  function(views, distributions) {
    fit <- suppressMessages(combi(views, distributions = distributions, n.cores = 1, ...))
    stopifnot(all(lengths(fit$filtered) == 0))
    loadings <- t(do.call(cbind, fit$paramEsts))
    list(scores = fit$latentVars, loadings = loadings, converged = all(fit$converged))
  }
}

by_pca <- function(views, distributions) {
  fit <- prcomp(do.call(cbind, views), rank. = 2)
  list(scores = fit$x, loadings = fit$rotation)
}

# Multiple factor analysis: each centred view is divided by its first singular value.
by_mfa <- function(views, distributions) {
  views <- lapply(views, scale, scale = FALSE)
  by_pca(lapply(views, \(x) x / svd(x, 0, 0)$d[1]))
}

by_correspondence <- function(views, distributions) {
  x <- do.call(cbind, lapply(views, \(x) x - min(x, 0)))
  x <- x / sum(x)
  expected <- outer(rowSums(x), colSums(x))
  fit <- svd((x - expected) / sqrt(expected), 2, 2)
  list(
    scores = fit$u %*% diag(fit$d[1:2]) / sqrt(rowSums(x)),
    loadings = fit$v / sqrt(colSums(x))
  )
}

# Canonical mode, on standardised features. A sample's score is the mean of its two variates.
by_pls <- function(views, distributions) {
  views <- lapply(views, scale)
  scores <- loadings <- NULL
  for (dimension in 1:2) {
    # The leading singular vectors of X'Y, without a features x features matrix.
    first <- svd(views[[1]])
    pair <- svd(first$d * crossprod(first$u, views[[2]]), 1, 1)
    weights <- list(first$v %*% pair$u, pair$v)
    variates <- Map(`%*%`, views, weights)
    views <- Map(\(x, t) x - t %*% crossprod(t, x) / sum(t^2), views, variates)
    scores <- cbind(scores, (variates[[1]] + variates[[2]]) / 2)
    loadings <- cbind(loadings, unlist(weights))
  }
  list(scores = scores, loadings = loadings)
}

# Starting Python takes longer than a fit, so one process serves all fits.
by_mofa <- local({
  server <- NULL
  function(views, distributions, factors = 2) {
    folder <- tempfile("mofa")
    dir.create(folder)
    on.exit(unlink(folder, recursive = TRUE))
    files <- file.path(folder, sprintf("view%d.tsv", seq_along(views)))
    Map(
      \(x, file) data.table::fwrite(as.data.frame(x), file, sep = "\t", col.names = FALSE),
      views,
      files
    )
    if (is.null(server)) {
      server <<- processx::process$new(
        Sys.getenv("PYTHON", "python3"),
        file.path("validation", "ordination-mofa.py"),
        stdin = "|",
        stdout = "|",
        stderr = "",
        env = c("current", OMP_NUM_THREADS = "1", OPENBLAS_NUM_THREADS = "1")
      )
    }
    server$write_input(paste0(factors, " ", folder, "\n"))
    while (length(seconds <- server$read_output_lines()) == 0) {
      stopifnot("MOFA failed" = server$is_alive())
      server$poll_io(1000)
    }
    read <- function(file) as.matrix(read.table(file.path(folder, file)))
    list(scores = read("factors.tsv"), loadings = read("weights.tsv"), seconds = as.double(seconds))
  }
})

on_clr <- function(method) {
  function(views, distributions) method(clr_views(views, distributions), distributions)
}

benchmark_methods <- list(
  "combi" = by_combi(),
  "combi, published model" = by_combi(scaleViews = FALSE),
  "PCA" = by_pca,
  "PCA, clr" = on_clr(by_pca),
  "Correspondence analysis" = by_correspondence,
  "PLS" = by_pls,
  "PLS, clr" = on_clr(by_pls),
  "MOFA, clr" = on_clr(by_mofa)
)
