#' Simulate a microbiome study with a known truth
#'
#' Draws count tables of partly the same samples, by the model of the Com-2seq paper. The defaults
#' are the paper's settings, on a community of our own.
#'
#' @details
#' Each subject has baseline shares, drawn from a Dirichlet distribution around `community`. In a
#' table, a taxon's expected share is in proportion to its baseline times
#' `exp(bias + effect * trait + confounder.effect * confounder + batch effect)`. Counts are
#' Dirichlet-multinomial around these shares. A sample's depth is normal, with a third of its mean
#' as the standard deviation, and is at least 2,000 (or a fifth of the mean, if that is less).
#'
#' A taxon's bias differs between tables. It is -5 where the table all but misses the taxon, 1 for
#' the most abundant taxon, and otherwise normal. Tables miss different causal taxa.
#'
#' | `causal` | Causal taxa | Missed by each table |
#' | --- | --- | --- |
#' | `"M1"` | 20 at random, of those with a mean share above 0.005 | 25% |
#' | `"M2"` | The 5 most abundant | 40% |
#' | `"M3"` | 50 at random, of those with a mean share from 0.0005 to 0.001 | 10% |
#'
#' @param n The number of samples, or two numbers: the controls and the cases. By default, as many
#'   as `trait` or `overlap` has, which is 50 controls and 50 cases for the named overlaps.
#' @param overlap Which samples each table has. One of:
#'   * `"complete"`: all of them.
#'   * `"partial"`: the paper's design for two tables. Of 50 controls and 50 cases, 25 and 15 are in
#'     both, 10 and 30 in the first only, and 15 and 5 in the second only.
#'   * A data frame with a row for each pattern: a logical column for each table, named as in
#'     `depth`, and the numbers of `controls` and `cases`.
#'   * A logical matrix, samples by tables.
#'
#'   The patterns' numbers are scaled to `n` or `trait`. For a trait that is not binary, only the
#'   sum of a pattern's controls and cases matters.
#' @param trait A value for each sample, in place of 0 for controls and 1 for cases. With two
#'   values, the lesser or the first level marks the controls. More levels of a factor are evenly
#'   spaced, from no effect at the first to `fold.change` at the last. Other numbers are centred,
#'   and `fold.change` is then the change for each unit.
#' @param community The taxa. A number gives that many, with mean shares in proportion to
#'   `(rank + 3)^-1.15`. A longer vector gives their mean abundances, on any scale. With a matrix of
#'   real samples by taxa, each subject takes its baseline from one row, in random order.
#' @param causal The taxa that respond to the trait: `"M1"`, `"M2"` or `"M3"` (see Details), or
#'   their names or positions.
#' @param n.causal The number of causal taxa under `"M1"` to `"M3"`, in place of the paper's.
#' @param fold.change The causal taxa's change from controls to cases, recycled over them: `1` gives
#'   no effect, and `c(2, 1 / 2)` effects in both directions.
#' @param depth The mean number of reads in each table. Its length and names are the tables'.
#' @param depth.ratio The mean depth of cases over that of controls, who keep `depth`; for other
#'   traits, of the largest value over the smallest. One number, or one for each table.
#' @param confounder `TRUE` draws a confounder uniformly within 1 of the trait, as in the paper. Or
#'   give a number for each sample, which is centred. Five taxa respond to it, drawn from those with
#'   a mean share above 0.005, or from the five most abundant if these are fewer.
#' @param confounder.fold The change of those taxa for each unit of the confounder.
#' @param subject,batch A label for each sample. A subject's samples share a baseline, and a batch's
#'   samples share a normal effect on each taxon, in every table.
#' @param theta,theta.within,tau Overdispersions, from 0 to 0.99: of baselines between subjects, of
#'   baselines between the samples of a `subject`, and of counts (one, or one for each table).
#' @param bias.sd,batch.sd The standard deviations of biases and of batch effects, on the log scale.
#' @param missing The share of taxa that each table all but misses, or two shares: of the causal
#'   taxa, and of the others. By default 0.2, apart from the causal taxa of `"M1"` to `"M3"`.
#' @param relative Whether a table holds proportions in place of counts. One value, or one for each
#'   table.
#' @param seed A whole number, which leaves R's random stream alone. `NULL` draws one from it.
#' @param n.cores The number of threads, by default all. No result depends on it.
#'
#' @return A list of class `combiseq_study`:
#' * `tables`: a named list of matrices, samples by taxa.
#' * `samples`: a data frame with a named row for each sample, and the columns `trait`,
#'   `confounder`, `subject` and `batch`, as far as the study has them.
#' * `truth`: a data frame with a row for each `taxon`: its mean `abundance`, whether it is `causal`
#'   (none is at a fold change of 1), its `effect` and `confounder.effect` as natural logarithms of
#'   fold changes, and its bias in each table, such as `bias.amplicon`.
#' * `seed` and `format.version`.
#'
#' @references Yue Y, Read TD, Fedirko V, Satten GA, Hu Y-J (2023). Integrative analysis of
#'   microbial 16S gene and shotgun metagenomic sequencing data improves statistical efficiency.
#'   Research Square. \doi{10.21203/rs.3.rs-3376801/v1}
#'
#' @examples
#' study <- simulate_study(overlap = "partial", seed = 1)
#' study
#' head(subset(study$truth, causal))
#'
#' # Ten controls and 90 cases, whose shotgun libraries are three times deeper
#' simulate_study(n = c(10, 90), depth.ratio = c(1, 3), seed = 1)
#'
#' # Thirty subjects before and after a treatment, in one table
#' simulate_study(
#'   trait = rep(0:1, 30), subject = rep(1:30, each = 2), depth = c(stool = 20000), seed = 1
#' )
#'
#' # Shotgun sequencing for a third of the samples
#' patterns <- data.frame(
#'   amplicon = TRUE, shotgun = c(TRUE, FALSE), controls = c(20, 40), cases = c(20, 40)
#' )
#' simulate_study(overlap = patterns, seed = 1)
#' @export
simulate_study <- function(
  n = NULL,
  overlap = "complete",
  trait = NULL,
  community = 856,
  causal = "M1",
  n.causal = NULL,
  fold.change = 2,
  depth = c(amplicon = 1e4, shotgun = 1e5),
  depth.ratio = 1,
  confounder = FALSE,
  confounder.fold = 1.5,
  subject = NULL,
  batch = NULL,
  theta = if (NCOL(community) > 1) 0 else 0.01,
  theta.within = 0.002,
  tau = 0.01,
  bias.sd = 0.5,
  batch.sd = 0.5,
  missing = NULL,
  relative = FALSE,
  seed = NULL,
  n.cores = NULL
) {
  profiles <- community_profiles(community)
  abundance <- colMeans(profiles)
  tables <- simulated_table_names(depth)
  design <- sample_design(n, overlap, trait, tables, ncol(profiles))
  size <- length(design$trait)
  mechanism <- causal_mechanism(causal, n.causal, fold.change, abundance)
  missing <- check_numbers(missing %||% c(mechanism$missing, 0.2), "missing", 2, 0, 1)
  relative <- vapply(in_order_of(relative, "relative", tables), check_flag, TRUE, "relative")
  relative <- check_numbers(relative + 0, "relative", length(tables), 0, 1) == 1
  confounding <- confounding_design(confounder, confounder.fold, abundance, size)
  theta.within <- check_number(theta.within, "theta.within", 0, 0.99)
  batch.sd <- check_number(batch.sd, "batch.sd", 0, 10)
  request <- list(
    profiles = profiles,
    causal = mechanism,
    confounded = confounding,
    trait = design$score,
    confounder = confounding$values,
    subject = label_codes(subject %||% seq_len(size), "subject", size),
    batch = label_codes(batch %||% integer(size), "batch", size),
    depths = mean_depths(depth, in_order_of(depth.ratio, "depth.ratio", tables), design),
    theta = check_number(theta, "theta", 0, 0.99),
    theta_within = if (is.null(subject)) 0 else theta.within,
    tau = check_numbers(in_order_of(tau, "tau", tables), "tau", length(tables), 0, 0.99),
    bias_sd = check_number(bias.sd, "bias.sd", 0, 10),
    batch_sd = if (is.null(batch)) 0 else batch.sd,
    missing_causal = missing[1],
    missing_other = missing[2],
    seed = check_seed(seed)
  )
  drawn <- from_core(.Call(wrap__simulate_study, request, job_control(n.cores)))

  ids <- numbered("sample", size)
  name_table <- function(k) {
    counts <- drawn$tables[[k]]
    dimnames(counts) <- list(ids[design$member[, k]], names(abundance))
    if (relative[k]) counts / rowSums(counts) else counts
  }
  samples <- list(
    trait = design$trait,
    confounder = if (isTRUE(confounder)) {
      drawn$confounder
    } else if (!isFALSE(confounder)) {
      confounder
    },
    subject = subject,
    batch = batch
  )
  samples <- list2DF(lapply(samples[lengths(samples) > 0], unname))
  rownames(samples) <- ids
  study <- list(
    tables = stats::setNames(lapply(seq_along(tables), name_table), tables),
    samples = samples,
    truth = simulated_truth(drawn, abundance, tables),
    seed = request$seed,
    format.version = 1L
  )
  structure(study, class = "combiseq_study")
}

# Names that sort in their own order: sample001 to sample100.
numbered <- function(prefix, n) {
  sprintf("%s%0*d", prefix, nchar(as.integer(n)), seq_len(n))
}

simulated_truth <- function(drawn, abundance, tables) {
  bias <- lapply(seq_along(tables), function(k) drawn$bias[, k])
  columns <- list(
    taxon = names(abundance),
    abundance = unname(abundance),
    causal = drawn$effects != 0,
    effect = drawn$effects,
    confounder.effect = drawn$confounder_effects
  )
  list2DF(c(columns, stats::setNames(bias, paste0("bias.", tables))))
}

#' @export
print.combiseq_study <- function(x, ...) {
  lines <- c(
    sprintf(
      "A simulated study of %d samples and %d taxa, %d of them causal (seed %d)",
      nrow(x$samples),
      nrow(x$truth),
      sum(x$truth$causal),
      x$seed
    ),
    sprintf("  $tables$%s: %d samples", names(x$tables), vapply(x$tables, nrow, 1L)),
    paste("  $samples:", toString(names(x$samples))),
    paste("  $truth:", toString(names(x$truth)))
  )
  writeLines(lines)
  invisible(x)
}
