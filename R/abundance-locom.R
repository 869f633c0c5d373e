#' Test which taxa of one table go with a trait (LOCOM)
#'
#' Compares each taxon with a reference taxon by logistic regression, centres the effects on their
#' median, and tests them by permutation. It needs no pseudocounts, and is not misled by
#' compositionality or by taxa that a protocol favours. It assumes that most taxa do not change.
#'
#' The arguments up to `verbose`, the fields of the result and the permutations that a `seed` gives
#' are those of the LOCOM package. `vignette("migrating")` lists where the results differ, and why.
#'
#' @section Repeated samples and batches:
#' A trait that is constant within each `cluster` (cases and controls, each sampled several times)
#' is permuted between whole clusters. A trait that varies within them (before and after) is centred
#' and permuted within them. Standard errors leave out one cluster at a time. Permutations stay
#' within `strata`, which also enter the model as confounders.
#'
#' @section When many taxa change:
#' Two things then give false discoveries. In each case a message says so, the taxa at risk are
#' tested again, and they keep the larger p-value. Effects and global tests stay as they are.
#'
#' * Taxa that change the same way move the median, so that others seem to go the opposite way. If
#'   one of those is detected, they are tested without the many, which `analysis$lopsided` names.
#' * A trait's outliers, over three interquartile ranges past a quartile, make the other taxa noisy.
#'   All are tested with those values capped, and `analysis$capped` is `TRUE`.
#'
#' "Many" counts taxa with p < 0.01. One side must lead by at least three, and by an eighth of all
#' taxa, or by 1 in 32 in a small study (under about 45 subjects, or with a small group or a skewed
#' trait). For outliers, an eighth on both sides together is enough too.
#'
#' In a small study of two groups, a taxon that one group lacks is not detected on a p-value below
#' the chance of that absence. `analysis$absent` names the taxa whose detection this put in doubt.
#'
#' @param otu.table A table of counts or relative abundances, with samples in rows. See
#'   [combiseq-inputs] for all the forms that tables, traits and confounders may take.
#' @param Y The trait: numbers, a factor, text, or a formula such as `~ group`. Several columns, or
#'   a factor of several levels, are tested jointly.
#' @param C Confounders to adjust for, in the same forms.
#' @param fdr.nominal The false discovery rate at which taxa are detected.
#' @param seed A seed for the permutations. By default one is drawn, and returned.
#' @param n.perm.max The most permutations to use. `NULL` means the number of taxa times
#'   `n.rej.stop / fdr.nominal`.
#' @param n.rej.stop Permutations stop early when each taxon has either this many replicates that
#'   are as extreme as its effect, or a q-value that is small enough.
#' @param n.cores The number of threads; by default, all. No result depends on it.
#' @param filter.thresh Taxa that are present in less than this share of samples are left out.
#' @param permute `FALSE` gives only the effects and the large-sample test.
#' @param verbose `FALSE` silences messages and the progress bar.
#' @param ref.taxon The name of a reference taxon, in place of the most abundant one.
#' @param data A sample sheet in which formulas are evaluated, matched to the table by sample name.
#' @param rank A taxonomic rank to sum to, for a table that comes with a taxonomy.
#' @param cluster The subject, cage or family of each sample, as a vector or a formula.
#' @param strata The batch or site of each sample, as a vector or a formula.
#' @param balance.depth If sequencing depth goes with the trait beyond chance, the deeper samples
#'   are thinned (with `seed`), because the test is not valid otherwise. That takes a twofold
#'   difference, or less if the shallow samples are the fewer. `FALSE` tests the counts as they are.
#'
#' @return A list of class `combiseq_abundance`, to print, [tidy()] and plot. Its fields:
#' \describe{
#'   \item{`effect.size`}{Natural-log fold changes against the median taxon, for one unit of the
#'     trait: trait columns by taxa.}
#'   \item{`p.otu`, `q.otu`, `detected.otu`}{Each taxon's permutation p-value and Benjamini-Hochberg
#'     q-value, and the taxa with `q.otu < fdr.nominal`.}
#'   \item{`p.global`}{The p-value of the test that no taxon goes with the trait.}
#'   \item{`n.perm.completed`, `seed`}{The number of permutations, and their seed.}
#'   \item{`p.otu.asymptotic`, `q.otu.asymptotic`, `detected.otu.asymptotic`}{The large-sample test,
#'     from a jackknife.}
#'   \item{`analysis`, `format.version`}{The data and settings, as the methods need them.
#'     `analysis$depth` has the depth ratio of each table that was thinned.}
#' }
#' @references Hu Y, Satten GA, Hu Y-J (2022). LOCOM: a logistic regression model for testing
#'   differential abundance in compositional microbiome data with false discovery rate control.
#'   *PNAS*. \doi{10.1073/pnas.2122788119}
#' @family tests of differential abundance
#' @examples
#' locom(example_study$amplicon, ~group, C = ~ sex + age, data = example_study$samples, seed = 1)
#' @export
locom <- function(
  otu.table,
  Y,
  C = NULL,
  fdr.nominal = 0.2,
  seed = NULL,
  n.perm.max = NULL,
  n.rej.stop = 100,
  n.cores = NULL,
  filter.thresh = 0.2,
  permute = TRUE,
  verbose = TRUE,
  ref.taxon = NULL,
  data = NULL,
  rank = NULL,
  cluster = NULL,
  strata = NULL,
  balance.depth = safeguards,
  safeguards = TRUE
) {
  published_test("locom", list(otu.table = otu.table), list(Y = if (!missing(Y)) Y), list(C = C))
}

#' Test which taxa of one table go with a trait, on their shares (LOCOM2)
#'
#' The successor of [locom()]. It weighs samples by relative abundance and not by reads, keeps rarer
#' taxa, and needs only 1,000 permutations, because its Wald test takes each taxon's variance from
#' them and not its p-value.
#'
#' @inheritParams locom
#' @inheritSection locom Repeated samples and batches
#' @inheritSection locom When many taxa change
#' @param filter `TRUE` keeps the taxa that are present in 10% of samples, or in 10 samples if that
#'   is fewer. `FALSE` keeps all that are present at all.
#' @param seed A seed for the permutations. With `NULL` one is drawn, and returned.
#' @param n.perm.max The most permutations to use. `NULL` means the default of [locom()], but at
#'   least 1,000.
#' @param Firth.thresh Taxa that are present in less than this share of samples get a bias-reduced
#'   estimate.
#'
#' @return A list of class `combiseq_abundance`, with the fields of the LOCOM2 package:
#' \describe{
#'   \item{`p.otu.Wald`, `q.otu.Wald`, `detected.otu.Wald`}{The headline test. The first 1,000
#'     replicates are made normal by a Yeo-Johnson transformation, and the effect is set among
#'     them.}
#'   \item{`p.otu.perm`, `q.otu.perm`, `detected.otu.perm`, `p.global`}{The permutation tests.}
#'   \item{`p.otu.asymptotic`, `q.otu.asymptotic`, `detected.otu.asymptotic`}{The large-sample test,
#'     from a jackknife.}
#'   \item{`beta`, `beta.var`}{The Wald test's transformed effect and its variance; with
#'     `permute = FALSE`, the effect itself and its variance.}
#'   \item{`effect.size`}{Natural-log fold changes against the median taxon.}
#'   \item{`ref.otu`}{The reference taxon's place among the tested taxa.}
#'   \item{`n.perm.completed`, `seed`, `analysis`, `format.version`}{As in [locom()].}
#' }
#' @family tests of differential abundance
#' @examples
#' locom2(example_study$shotgun, ~group, data = example_study$samples)
#' @export
locom2 <- function(
  otu.table,
  Y,
  C = NULL,
  fdr.nominal = 0.1,
  filter = TRUE,
  permute = TRUE,
  n.perm.max = 1000,
  n.rej.stop = 100,
  n.cores = NULL,
  seed = 123,
  verbose = TRUE,
  Firth.thresh = 0.4, # nolint: object_name_linter.
  ref.taxon = NULL,
  data = NULL,
  rank = NULL,
  cluster = NULL,
  strata = NULL,
  balance.depth = safeguards,
  safeguards = TRUE
) {
  published_test("locom2", list(otu.table = otu.table), list(Y = if (!missing(Y)) Y), list(C = C))
}
