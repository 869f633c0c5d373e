quasi_gaussian <- c("quasi", "gaussian")

# The published model, unless `scaleViews` says otherwise; and the default one.
ordinate <- function(
  views,
  ...,
  distributions = quasi_gaussian[seq_along(views)],
  scaleViews = FALSE
) {
  suppressMessages(combi(views, ..., distributions = distributions, scaleViews = scaleViews))
}

scaled <- function(views, ...) ordinate(views, ..., scaleViews = TRUE)

# Views `a` (counts) and `b` (Gaussian), with uncorrelated gradients. `effect` has a row for each.
planted <- function(
  seed = 1,
  effect = rbind(c(5, 2), c(3, 1.5)),
  n = 40,
  features = c(a = 80, b = 40),
  responding = 0.25,
  ...
) {
  effect <- rbind(effect)
  draws <- withr::with_seed(seed, matrix(stats::rnorm(n * nrow(effect)), n))
  gradients <- 0.6 * sqrt(n) * qr.Q(qr(scale(draws)))
  study <- simulate_views(
    features = features,
    gradients = gradients,
    effect = effect,
    responding = responding,
    seed = seed,
    ...
  )
  sheet <- data.frame(
    first = gradients[, 1],
    site = factor(rep_len(c("x", "y", "z"), n)),
    noise = withr::with_seed(seed + 1000, stats::rnorm(n)),
    row.names = rownames(study$data[[1]])
  )
  list(views = study$data, gradients = gradients, loadings = study$truth$loadings, sheet = sheet)
}

# Four samples of each of 15 subjects, who differ along two gradients and in nothing else.
repeated <- function(seed = 1) {
  subject <- rep(1:15, each = 4)
  gradients <- withr::with_seed(seed, matrix(stats::rnorm(30, sd = 0.6), 15))[subject, ]
  study <- simulate_views(
    features = c(a = 60, b = 30),
    gradients = gradients,
    effect = rbind(c(5, 2), c(4, 1.5)),
    responding = 0.3,
    seed = seed
  )
  sheet <- data.frame(subject, visit = 1:4, first = gradients[, 1])
  list(views = study$data, sheet = `rownames<-`(sheet, rownames(study$data$a)))
}

# The views and the `samples` of one of the shared studies.
shared_views <- function(name) {
  read <- function(table) {
    file <- shared_path("studies", name, paste0(table, ".tsv.xz"))
    utils::read.delim(file, row.names = 1, check.names = FALSE)
  }
  list(
    views = lapply(c(a = "counts", b = "metabolome"), \(x) as.matrix(read(x))),
    samples = read("samples")
  )
}

# A view's standard values in plain R, if it has no missing cell.
plain_standard <- function(fit, view) {
  x <- fit$data[[view]]
  effects <- fit$indepModels[[view]]$libSizes
  if (fit$compositional[[view]]) {
    levels <- apply(x / effects, 2, \(shares) exp(mean(log(shares[shares > 0]))))
    levels <- pmax(levels, 2 / sort(effects)[floor(nrow(x) / 10) + 1])
    x <- x / (x + pmax(outer(effects, levels) - 1, 0.25))
  }
  x <- qr.resid(qr(fit$confMats[[view]] %||% rep(1, nrow(x))), x)
  x <- x / rep(sqrt(colMeans(x^2)), each = nrow(x))
  x - rowMeans(x)
}

with_gaps <- function(views, share, seed = 1) {
  withr::with_seed(seed, lapply(views, \(x) replace(x, stats::runif(length(x)) < share, NA)))
}

recovery <- function(fit, study) abs(stats::cor(fit$latentVars[, 1], study$gradients[, 1]))

# The estimating equations of dimension `m` in plain R, from the documented fields alone: for each
# view, every cell's term in its sample's equation, and each feature's equation.
plain_equations <- function(fit, m, scores = fit$latentVars[, m], data = fit$data) {
  upto <- seq_len(m)
  all_scores <- cbind(fit$latentVars[, seq_len(m - 1), drop = FALSE], scores)
  lapply(stats::setNames(nm = names(data)), \(view) {
    x <- data[[view]]
    baseline <- fit$indepModels[[view]]
    theta <- fit$paramEsts[[view]][m, ]
    link <- all_scores %*% fit$paramEsts[[view]][upto, , drop = FALSE]
    if (!fit$compositional[[view]]) {
      residuals <- replace(x - baseline$libSizes - baseline$colMat - link, is.na(x), 0)
      terms <- sweep(residuals, 2, theta / fit$varPosts[[view]], "*")
      return(list(terms = terms, features = residuals * scores, residuals = residuals))
    }
    shares <- proportions(baseline$colMat * exp(link), 1)
    e <- (x - baseline$libSizes * shares) * shares / fit$meanVarTrends[[m]][[view]](shares, 1)
    e[is.na(e)] <- 0
    terms <- e * outer(-drop(shares %*% theta), theta, "+")
    list(terms = terms, features = (e - shares * rowSums(e)) * scores)
  })
}

score_slopes <- function(equations) Reduce(`+`, lapply(equations, \(view) rowSums(view$terms)))

# What is left of the sums `values` outside the span of `normals`, relative to the size of `terms`.
unbalanced <- function(values, normals, terms) {
  sqrt(sum(qr.resid(qr(normals), values)^2) / sum(terms^2))
}

expect_solved <- function(fit) {
  m <- ncol(fit$latentVars)
  equations <- plain_equations(fit, m)
  terms <- do.call(cbind, lapply(equations, `[[`, "terms"))
  if (is.null(fit$alphas)) {
    z <- fit$latentVars
    testthat::expect_lt(unbalanced(score_slopes(equations), cbind(1, z[, -m]), terms), 2e-3)
    products <- unname(crossprod(cbind(1, z)))
    testthat::expect_equal(products, diag(diag(products)))
  } else {
    levels <- startsWith(rownames(fit$alphas), "site")
    slopes <- crossprod(fit$covMat, score_slopes(equations))
    testthat::expect_lt(unbalanced(slopes, cbind(levels, fit$alphas), terms), 2e-3)
    testthat::expect_equal(crossprod(fit$alphas), diag(m), ignore_attr = TRUE)
    testthat::expect_lt(max(abs(levels %*% fit$alphas)), 1e-10)
    testthat::expect_equal(fit$latentVars, fit$covMat %*% fit$alphas)
  }
  expect_loadings_solved(fit)
}

expect_loadings_solved <- function(fit) {
  m <- ncol(fit$latentVars)
  equations <- plain_equations(fit, m)
  for (view in names(fit$data)) {
    w <- fit$weights[[view]]
    theta <- t(fit$paramEsts[[view]])
    features <- equations[[view]]$features
    testthat::expect_lt(unbalanced(colSums(features), w * cbind(1, theta), features), 2e-3)
    testthat::expect_equal(crossprod(theta, w * theta), diag(m), ignore_attr = TRUE)
    testthat::expect_lt(max(abs(w %*% theta)), 1e-10)
  }
}

# Solves the scores' equations again for other `data`, in plain R, with the rest of the fit held.
rescore <- function(fit, data) {
  constrained <- !is.null(fit$alphas)
  estimate <- (fit$alphas %||% fit$latentVars)[, 2]
  held <- if (constrained) cbind(c(0, 1, 1, 1, 0), fit$alphas) else cbind(1, fit$latentVars[, 1])
  free <- qr.Q(qr(held), complete = TRUE)[, -seq_len(ncol(held)), drop = FALSE]
  moved <- function(step) {
    value <- estimate + drop(free %*% step)
    if (constrained) value / sqrt(sum(value^2)) else value
  }
  slopes <- function(step) {
    value <- moved(step)
    if (!constrained) {
      return(crossprod(free, score_slopes(plain_equations(fit, 2, value, data))))
    }
    equations <- plain_equations(fit, 2, c(fit$covMat %*% value), data)
    pull <- crossprod(fit$covMat, score_slopes(equations))
    crossprod(free, pull - value * sum(value * pull))
  }
  none <- numeric(ncol(free))
  jacobian <- apply(diag(1e-6, ncol(free)), 2, \(step) slopes(step) - slopes(none)) / 1e-6
  moved(-solve(jacobian, slopes(none)))
}

expect_drawn <- function(plot) {
  testthat::expect_s3_class(plot, "ggplot")
  withr::local_pdf(NULL)
  testthat::expect_no_warning(ggplot2::ggplotGrob(plot))
}

layer_geoms <- function(plot) unname(vapply(plot$layers, \(layer) class(layer$geom)[1], ""))
