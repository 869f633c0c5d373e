# The score test of docs/score-test.md in plain R, with nothing from the package: the default path
# for one or two tables of counts, one trait and its covariates. It leaves out floors, clusters,
# small studies, traits that are certain or made of the covariates, and the limit of 128 voters.

plain_test <- function(tables, trait, covariates) {
  least <- max(3, min(0.05 * length(trait), 20)) / length(trait)
  taxa <- unique(unlist(lapply(tables, \(x) colnames(x)[colMeans(x > 0) >= least])))
  design <- plain_design(tables, trait, covariates)
  frames <- lapply(tables, \(x) plain_centre(plain_frame(x, taxa, design)))
  range <- plain_baseline(frames, taxa, design)
  frames <- lapply(frames, plain_against, range)
  scores <- lapply(taxa, \(taxon) lapply(1:2, \(k) plain_joined(frames, taxon, k, design)))
  rows <- do.call(rbind, lapply(scores, plain_evidence, design))
  rows$reliability <- vapply(taxa, plain_joint_reliability, 0, frames, design)
  q.value <- plain_q(rows, vapply(scores, \(own) own[[2]]$values, design$r), design$r)
  estimate <- vapply(taxa, plain_estimate, 0, frames, design) / design$unit
  data.frame(taxon = taxa, p.value = rows$p, q.value, estimate)
}

# 1. Prepare.
plain_quantile <- function(x, w, share) sort(x)[which(cumsum(w[order(x)]) >= share * sum(w))[1]]

plain_size <- function(x, taxa) {
  tested <- x[, colnames(x) %in% taxa]
  dominant <- min(ceiling(0.1 * stats::quantile(rowSums(tested > 0), 0.5, type = 1)), 8)
  cap <- apply(tested, 1, \(x) sort(x, decreasing = TRUE)[min(dominant + 1, sum(x > 0))])
  rowSums(x) - rowSums(pmax(tested - cap, 0))
}

# Gives the function that regresses the blocks, the covariates and their curves out of a vector.
plain_projection <- function(block, lines, curves) {
  centre <- \(x) x - stats::ave(x, block)
  residual <- \(columns, x) qr.resid(qr(apply(columns, 2, centre)), centre(x))
  for (new in curves) {
    bends <- apply(new, 2, \(x) sum(residual(lines, x)^2) > 0.03 * sum(centre(x)^2))
    wider <- cbind(lines, new[, bends])
    has_room <- qr(apply(wider, 2, centre))$rank <= (length(block) - length(unique(block))) / 20
    lines <- if (has_room) wider else lines
  }
  structure(\(x) residual(lines, x), columns = qr(apply(lines, 2, centre))$rank)
}

plain_design <- function(tables, trait, covariates) {
  ids <- names(trait)
  kind <- do.call(paste, lapply(tables, \(x) ids %in% rownames(x)))
  block <- kind
  for (level in Filter(is.factor, covariates)) {
    cell <- paste(block, level)
    block <- ifelse(stats::ave(seq_along(ids), cell, FUN = length) >= 15, cell, block)
  }
  lines <- stats::model.matrix(~., covariates)[, -1, drop = FALSE]
  stacked <- match(unlist(lapply(tables, rownames)), ids)
  ranked <- \(x) (rank(x[stacked]) / (length(stacked) + 1) - 0.5)[match(seq_along(ids), stacked)]
  ranks <- vapply(Filter(is.numeric, covariates), ranked, trait)
  curves <- \(rows) lapply(list(ranks^2, ranks), \(x) x[rows, , drop = FALSE])
  project_in <- \(rows) plain_projection(block[rows], lines[rows, , drop = FALSE], curves(rows))
  project <- project_in(seq_along(ids))
  distinct <- sort(unique(trait))
  ends <- distinct[c(1, length(distinct)) + c(1, -1) * floor(0.05 * length(distinct))]
  tamed <- pmin(pmax(trait, ends[1] - diff(ends)), ends[2] + diff(ends))
  dose <- as.vector(scale(tamed))
  bounded <- dose + stats::qnorm(rank(trait) / (length(trait) + 1))
  bounded <- bounded / sqrt(sum(project(bounded)^2))
  r <- project(bounded)
  size <- stats::ave(r, block, FUN = length)
  chance <- if (length(distinct) == 2) {
    fitted <- (bounded - r - min(bounded)) / diff(range(bounded))
    pmin(pmax(fitted, 0.5 / size), 1 - 0.5 / size)
  }
  share <- if (is.null(chance)) rep(1, length(r)) else chance * (1 - chance)
  freedom <- length(r) - length(unique(block)) - attr(project, "columns")
  variance <- stats::ave(r^2, block, FUN = sum) * share / stats::ave(share, block, FUN = sum)
  variance <- variance * size / (size - 1) * (1 + attr(project, "columns") / freedom)
  c(as.list(environment()), unit = stats::sd(tamed))
}

# 2. Score.
plain_reliability <- function(carriers, units) pmin(carriers / min(units / 2, 25), 1)^2

# psi, and what it gains for a unit of log abundance and of log depth: samples x levels.
plain_psi <- function(x, log_keep, log_size, levels) {
  rate <- pmin(exp(-outer(log_size + log_keep, levels, `+`)), 30)
  step <- exp(log_keep) * -expm1(-rate)
  each <- x * (1 - step)^pmax(x - 1, 0)
  by_depth <- each * (step - exp(log_keep) * rate * exp(-rate))
  list(value = 1 - (1 - step)^x, slope = each * step, by_depth = by_depth)
}

# The weights that maximise signal over noise, if none may be negative.
plain_weights <- function(signal, deviation, correlation) {
  w <- 0 * signal
  for (a in rep(seq_along(w), 30)) {
    w[a] <- max(signal[a] / deviation[a] - sum(correlation[a, -a] * w[-a]), 0) / 1.05
  }
  w / deviation
}

plain_mixture <- function(x, frame) {
  share <- x / exp(frame$log_size)
  logs <- log(share[x > 0])
  spread <- sqrt(mean((logs - mean(logs))^2))
  levels <- c(-32, round(mean(logs) + c(-spread, 0, spread, spread + 1)))
  psi <- plain_psi(x, 0, frame$log_size, levels)
  scores <- apply(psi$value - outer(frame$log_size, colMeans(psi$by_depth)), 2, frame$project)
  products <- crossprod(scores) + diag(5)
  slopes <- colMeans(psi$slope)
  abundance <- plain_weights(slopes, sqrt(diag(products)), stats::cov2cor(products))
  list(
    levels = levels,
    slopes = slopes,
    weights = proportions(cbind(abundance, c(mean(x == 0), 1, 1, 1, 0)), 2),
    missed = pmax(1 - colMeans(psi$value), 1e-9),
    reliability = plain_reliability(sum(x > 0), length(x)),
    clump = max(sum(share * (x - 1) / exp(frame$log_size)) / sum(share) - mean(share), 0)
  )
}

plain_frame <- function(x, taxa, design) {
  rows <- match(rownames(x), design$ids)
  frame <- list(rows = rows, x = x[, intersect(taxa, colnames(x)[colSums(x) > 0])])
  frame[c("block", "variance")] <- list(design$block[rows], design$variance[rows])
  frame$project <- design$project_in(rows)
  frame$r <- frame$project(design$bounded[rows])
  frame$dose <- design$dose[rows] - stats::ave(design$dose[rows], frame$block)
  frame$information <- sum(frame$r * frame$dose)
  frame[c("log_total", "log_size")] <- list(log(rowSums(x)), log(plain_size(x, taxa)))
  mixtures <- apply(frame$x, 2, plain_mixture, frame, simplify = FALSE)
  each <- \(name) vapply(mixtures, `[[`, 0, name)
  size <- exp(mean(frame$log_size))
  molecule <- plain_quantile(each("clump"), each("reliability"), 0.1) * size
  frame$mixtures <- lapply(mixtures, \(own) {
    copies <- molecule * -expm1(-exp(-own$levels) / size) + 1e-9
    steep <- pmin(own$slopes * (1 + copies) * log1p(copies) / copies, -own$missed * log(own$missed))
    steeper <- pmax(steep - own$slopes, 0)
    c(own, list(steepness = drop(steeper %*% own$weights / own$slopes %*% own$weights)))
  })
  frame
}

# Each sample comes down to those on the other side of the trait that have its weighted rank.
plain_balance <- function(log_size, r) {
  sides <- lapply(split(seq_along(r), r > 0), \(i) i[order(log_size[i])])
  ends <- lapply(sides, \(i) cumsum(abs(r[i])))
  overlap <- outer(ends[[1]], ends[[2]], pmin) -
    outer(ends[[1]] - abs(r[sides[[1]]]), ends[[2]] - abs(r[sides[[2]]]), pmax)
  gap <- pmax(overlap, 0) * outer(log_size[sides[[1]]], log_size[sides[[2]]], `-`)
  change <- c(rowSums(pmax(gap, 0)), colSums(pmax(-gap, 0)))
  -change[order(unlist(sides))] / abs(r)
}

plain_thin <- function(frame, log_size) {
  frame$thinned_from <- log_size
  own <- \(i) plain_balance(log_size[i], frame$r[i])
  frame$log_keep <- unsplit(lapply(split(seq_along(log_size), frame$block), own), frame$block)
  frame
}

# Score `k` of a taxon, once a log fold change of `effect` is thinned away.
plain_score <- function(frame, taxon, k, effect = 0) {
  own <- frame$mixtures[[taxon]]
  x <- frame$x[, taxon]
  log_keep <- frame$log_keep - effect * frame$dose + min(effect * frame$dose)
  log_size <- frame$thinned_from + effect * frame$dose
  psi <- lapply(plain_psi(x, log_keep, log_size, own$levels), \(x) drop(x %*% own$weights[, k]))
  slope <- stats::weighted.mean(psi$slope, frame$variance)
  keep <- exp(log_keep)
  noise <- psi$slope^2 * (1 - keep) / (keep * pmax(x, 1))
  hidden <- max(sum(noise * (frame$variance - frame$r^2 * keep)), 0)
  values <- psi$value - stats::weighted.mean(psi$by_depth, frame$variance) * (log_size + log_keep)
  typical <- frame$typical
  if (is.null(typical)) {
    return(list(values = frame$project(values), slope = slope, hidden = hidden))
  }
  shift <- (typical$shift + own$steepness[k] * typical$crowding) / frame$information
  values <- frame$project(values - typical$share * psi$slope * shift * frame$dose)
  values <- values - typical$share * slope * typical$noise
  hidden <- hidden + (typical$share * slope)^2 * typical$variance(own$steepness[k])
  list(values = values, slope = slope, hidden = hidden, range = slope * typical$range)
}

# The sum of the tables' scores. Their weights are those that they have with no effect.
plain_joined <- function(frames, taxon, k, design, effect = 0) {
  frames <- Filter(\(frame) taxon %in% names(frame$mixtures), frames)
  in_all <- \(frame, values) replace(0 * design$r, frame$rows, values)
  values_of <- \(scores) mapply(\(frame, score) in_all(frame, score$values), frames, scores)
  scores <- lapply(frames, plain_score, taxon, k)
  values <- values_of(scores)
  has <- vapply(frames, \(frame) in_all(frame, 1), design$r)
  deviation <- sqrt(colSums(values^2) / colSums(has))
  slopes <- vapply(scores, `[[`, 0, "slope")
  signal <- if (k == 1) slopes else sqrt(slopes * deviation)
  correlation <- pmax(stats::cov2cor(crossprod(values[rowSums(has) == ncol(has), ])), 0)
  weights <- 0 * has
  for (rows in split(seq_along(design$kind), design$kind)) {
    t <- which(has[rows[1], ] > 0)
    own <- plain_weights(signal[t], deviation[t], correlation[t, t, drop = FALSE])
    weights[rows, t] <- rep(own, each = length(rows))
  }
  shares <- colSums(weights * design$variance) / colSums(has * design$variance)
  scores <- lapply(frames, plain_score, taxon, k, effect)
  each <- \(name) vapply(scores, `[[`, 0, name)
  list(
    values = design$project(rowSums(weights * values_of(scores))),
    slope = sum(shares * each("slope") * vapply(frames, \(frame) sum(frame$r^2), 0)),
    hidden = sum(shares^2 * each("hidden")),
    range = sum(shares * each("range"))
  )
}

plain_joint_reliability <- function(taxon, frames, design) {
  x <- lapply(frames, \(frame) frame$x[, colnames(frame$x) == taxon])
  carriers <- vapply(x, \(x) sum(x > 0), 0)
  once <- sum(carriers) * min(length(design$r) / sum(lengths(x)), 1)
  plain_reliability(max(carriers, once), length(design$r))
}

# 3. Centre.
# A robust fit of `statistic / slope = shift + of_molecules * steepness * crowding`.
plain_shift <- function(taxa, skew, crowding) {
  precision <- taxa$slope^2 / taxa$variance
  usual <- plain_quantile(precision, taxa$reliability, 0.5)
  prior <- taxa$reliability * pmin(precision, 2.5 * usual)
  third <- pmin(pmax(skew * taxa$cubes / taxa$variance^1.5, -1), 1) * sqrt(taxa$variance)
  y <- (taxa$statistic + third / 4) / taxa$slope
  fit <- list(shift = 0, share = 0.5, width = 1)
  for (step in 1:16) {
    all <- crowding + fit$shift
    square <- (y - fit$shift - fit$share * taxa$steepness * all)^2 * precision
    fit$width <- if (step == 7) max(plain_quantile(square, prior, 0.5), 1) else fit$width
    w <- prior * if (step <= 6) 1 / sqrt(0.25 + square) else exp(-square / 2 / fit$width)
    fit$steepness <- stats::weighted.mean(taxa$steepness, w)
    x <- (taxa$steepness - fit$steepness) * all
    fit$share_variance <- 1 / (sum(w * x^2) + 4)
    fit$share <- max((sum(w * x * y) + 0.5 * 4) * fit$share_variance, 0)
    steeper <- fit$share * fit$steepness
    fit$shift <- (stats::weighted.mean(y, w) - steeper * crowding) / (1 + steeper)
  }
  fit$weights <- proportions(prior) / taxa$slope
  fit$variance <- (8 / sqrt(27) - 1 + 2) * sum(fit$weights^2 * taxa$variance)
  c(fit, is_negligible = abs(fit$shift) * (1 + steeper) * sqrt(usual) < 0.5)
}

plain_centre <- function(frame) {
  log_size <- frame$log_size
  for (round in 1:6) {
    frame <- plain_thin(frame, log_size)
    crowding <- sum(frame$r * (log_size - frame$log_total))
    scores <- lapply(names(frame$mixtures), \(taxon) plain_score(frame, taxon, 1))
    values <- vapply(scores, `[[`, frame$r, "values")
    taxa <- list(
      statistic = colSums(frame$r * values),
      variance = colSums(frame$variance * values^2) + vapply(scores, `[[`, 0, "hidden"),
      cubes = colSums(values^3),
      slope = vapply(scores, `[[`, 0, "slope"),
      steepness = vapply(frame$mixtures, \(own) own$steepness[1], 0),
      reliability = vapply(frame$mixtures, `[[`, 0, "reliability")
    )
    fit <- plain_shift(taxa, mean(frame$r^3), crowding)
    if (fit$is_negligible) {
      break
    }
    log_size <- log_size + fit$shift / frame$information * frame$dose
  }
  all <- crowding + fit$shift
  frame$typical <- list(shift = fit$shift, crowding = fit$share * all, whole = all)
  frame$typical$noise <- qr.resid(qr(frame$r), drop(values %*% fit$weights))
  frame$typical$variance <- function(steepness) {
    misfit <- (1.2 * fit$share)^2 * (steepness^2 + fit$steepness^2)
    fit$variance + all^2 * (misfit + fit$share_variance * (steepness - fit$steepness)^2)
  }
  plain_against(frame, c(1, 1))
}

plain_baseline <- function(frames, taxa, design) {
  frames <- lapply(frames, utils::modifyList, list(typical = list(variance = \(steepness) 0)))
  scores <- lapply(taxa, \(taxon) lapply(1:2, \(k) plain_joined(frames, taxon, k, design)))
  rows <- do.call(rbind, lapply(scores, plain_evidence, design, tail = \(score, z, design) abs(z)))
  z <- stats::qnorm(rows$p / 2)
  reliability <- vapply(taxa, plain_joint_reliability, 0, frames, design)
  steady <- sqrt(2) * stats::weighted.mean(exp(-z^2 / 2), reliability)
  pmin(pmax((steady - c(0.5, 0.3)) / 0.2, 0), 1)
}

plain_against <- function(frame, range) {
  crowding <- frame$thinned_from - frame$log_total
  less <- (1 - range[2]) * (crowding - stats::ave(crowding, frame$block))
  frame$typical[c("share", "range")] <- list(range[2], diff(range) * frame$typical$whole)
  plain_thin(frame, frame$thinned_from - less)
}

# 4. Test.
# Each unit's outcomes at its variance, and their chances: units x outcomes.
plain_draws <- function(design) {
  if (!is.null(design$chance)) {
    p <- design$chance
    values <- cbind(-sqrt(p / (1 - p)), sqrt((1 - p) / p))
    return(list(values = values * sqrt(design$variance), chances = cbind(1 - p, p)))
  }
  values <- chances <- matrix(0, length(design$r), 8)
  for (rows in split(seq_along(design$r), design$block)) {
    r <- design$r[rows]
    bins <- factor(floor(7.99 * (r - min(r)) / diff(range(r))), 0:7)
    means <- tapply(r, bins, mean, default = 0)
    shares <- proportions(table(bins))
    values[rows, ] <- outer(sqrt(design$variance[rows] / sum(shares * means^2)), means)
    chances[rows, ] <- rep(shares, each = length(rows))
  }
  list(values = values, chances = chances)
}

# Skovgaard's normal value for `sum(score * draw)`, given the draws' sum of squares.
plain_tail <- function(score, z, design) {
  draws <- plain_draws(design)
  u <- sign(z) * score / sqrt(sum(design$variance * score^2)) * draws$values
  s <- draws$values^2 / sum(design$variance)
  at <- function(tilt) {
    weights <- draws$chances * exp(tilt[1] * u + tilt[2] * s)
    mean <- \(x) rowSums(proportions(weights, 1) * x)
    covariance <- \(x, y) sum(mean(x * y) - mean(x) * mean(y))
    hessian <- c(covariance(u, u), covariance(u, s), covariance(u, s), covariance(s, s) + 1e-5)
    gap <- c(abs(z) - sum(mean(u)), 1 - sum(mean(s)))
    list(value = sum(log(rowSums(weights))), gap = gap, hessian = matrix(hessian, 2))
  }
  tilt <- c(0, 0)
  for (step in 1:40) {
    there <- at(tilt)
    tilt <- tilt + solve(there$hessian, there$gap) / 2
  }
  w <- sqrt(2 * (sum(tilt * c(abs(z), 1)) - there$value))
  w + log(tilt[1] * sqrt(det(there$hessian) / at(c(0, 0))$hessian[2, 2]) / w) / w
}

plain_evidence <- function(scores, design, tail = plain_tail) {
  values <- vapply(scores, `[[`, design$r, "values")
  covariance <- crossprod(values, design$variance * values)
  deviation <- sqrt(diag(covariance) + vapply(scores, `[[`, 0, "hidden"))
  u <- colSums(design$r * values)
  nearest <- \(u, range) stats::median(c(0, u, u + range))
  z <- mapply(nearest, u, vapply(scores, `[[`, 0, "range")) / deviation
  size <- \(k) if (abs(z[k]) < 1.5) abs(z[k]) else tail(values[, k], z[k], design)
  p <- 2 * stats::pnorm(-c(size(1), size(2)))
  correlation <- max(stats::cov2cor(covariance)[1, 2], 0)
  row <- data.frame(p = plain_p(p[1], p[2], correlation), p1 = p[1], p2 = p[2], correlation)
  cbind(row, sign = sign(z[which.min(p)] + 1e-30), precision = scores[[1]]$slope / deviation[1])
}

# The chance that either score does as well, if the first has this `share` of the level.
plain_p <- function(p1, p2, correlation, share = 0.5) {
  levels <- pmin(min(p1 / share, p2 / (1 - share)) * c(share, 1 - share), 1)
  h <- -stats::qnorm(levels / 2)
  beyond <- \(x, side) {
    stats::pnorm((side * correlation * x - h[2]) / sqrt(1 - correlation^2 + 1e-9))
  }
  density <- \(x) stats::dnorm(x) / sum(levels) * (beyond(x, 1) + beyond(x, -1))
  min(sum(levels) * (1 - 2 * stats::integrate(density, h[1], h[1] + 8)$value), 1)
}

plain_q <- function(taxa, scores, r) {
  n <- nrow(taxa)
  promise <- \(weighted) pmax(1 - stats::p.adjust(pmin(weighted, 1), "BH") / 0.18, 0)
  standard <- \(x) asinh(x / sqrt(stats::weighted.mean(x^2, taxa$reliability) + 1e-9))
  weighted <- taxa$p * mean(taxa$reliability) / taxa$reliability
  votes <- taxa$sign * promise(weighted)
  hint <- standard(drop(stats::cov2cor(crossprod(qr.resid(qr(r), scores))) %*% votes) - votes)
  precision <- log(taxa$precision)
  precision <- standard(precision - stats::weighted.mean(precision, taxa$reliability))
  features <- \(sign, score) cbind(sign * hint, sign, precision, abs(precision), score)
  ways <- list(features(1, 1), features(1, -1), features(-1, 1), features(-1, -1))
  all <- do.call(rbind, ways)
  observed <- features(taxa$sign, (taxa$p2 - taxa$p1) / (taxa$p2 + taxa$p1))
  penalty <- diag(c(9, rep(1.2, 4)))
  for (round in 1:3) {
    found <- promise(weighted)
    b <- numeric(5)
    for (step in 1:10) {
      chance <- proportions(taxa$reliability * exp(drop(all %*% b)))
      mean <- colSums(chance * all)
      information <- sum(found) * (crossprod(all, chance * all) - tcrossprod(mean)) + penalty
      gradients <- found * sweep(observed, 2, mean)
      b <- b + drop(solve(information, colSums(gradients) - penalty %*% b))
    }
    without <- sweep(-gradients %*% solve(information), 2, b, `+`)
    weights <- taxa$reliability * vapply(ways, \(x) exp(rowSums(x * without)), taxa$p)
    own <- (taxa$sign > 0) * weights[, 1:2] + (taxa$sign < 0) * weights[, 3:4]
    at_risk <- sum(rowSums(weights) * (1 - found)) + found * rowSums(weights)
    p <- mapply(plain_p, taxa$p1, taxa$p2, taxa$correlation, own[, 1] / rowSums(own))
    weighted <- p * at_risk / (2 * rowSums(own) * n)
  }
  pmax(stats::p.adjust(pmin(1.17 * weighted, 1), "BH"), taxa$p)
}

# 5. Estimate.
plain_estimate <- function(taxon, frames, design) {
  statistic <- function(effect) {
    score <- plain_joined(frames, taxon, 1, design, effect)
    sum(design$r * score$values) + score$range / 2
  }
  tryCatch(stats::uniroot(statistic, c(-2, 2), tol = 1e-3)$root, error = \(error) NA)
}
