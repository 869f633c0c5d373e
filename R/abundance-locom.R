#' Test which taxa of one table go with a trait (LOCOM)
#'
#' Compares each taxon with a reference taxon by logistic regression, centres the effects on their
#' median, and tests them by permutation. It needs no pseudocounts, and is not misled by
#' compositionality or by taxa that a protocol favours. It assumes that most taxa do not change.
#' For a new analysis, start with [test_abundance()], which can also run this test.
#'
#' The arguments up to `verbose`, the fields of the result and the permutations that a `seed` gives
#' are those of the LOCOM package. `vignette("migrating")` lists where the results differ, and why.
#'
#' @section Repeated samples and batches:
#' With `cluster`, a trait is compared between clusters (cases and controls, each sampled several
#' times) or within them (before and after), whichever holds most of its variance after the
#' confounders. If it has both parts, a message says which is tested. Between clusters, whole
#' clusters are permuted. Within them, the trait is centred, and its sign is flipped in whole
#' clusters, which allows for samples that are correlated in time. A trait that is unbalanced or
#' skewed there, such as one case among four controls, is also shuffled within each cluster, and
#' each p-value is the larger of the two. Standard errors leave out one cluster at a time. `strata`
#' enter the model as confounders, and permutations stay within them unless the trait is compared
#' within clusters.
#'
#' @section Safeguards:
#' On some ordinary data the published tests make too many false discoveries. Three safeguards are
#' decided before the test, and `print()` says which acted. On other data they change nothing.
#'
#' * **Depth.** If the reads that are left to the typical taxon go with the trait, because one group
#'   is shallower or a taxon blooms in it, reads are dropped from the deeper samples at random (with
#'   `seed`). In a table of relative abundances, a sample's smallest positive value stands for one
#'   read. `analysis$depth` has the ratios of the depths.
#' * **Reference.** If the usual reference taxon changes with the trait, or a table often lacks it,
#'   the candidate that changes least is used. `analysis$passed.over` names the usual one.
#' * **Median.** If taxa that change would move the median, it is taken without them.
#'   `analysis$lopsided` names them. In a small study, in [locom2()], and when the typical taxon's
#'   share changes a lot, a rare taxon must also change by more than that could explain.
#'   `analysis$leeway` has this margin.
#'
#' A factor of three or more levels also gets a joint test and effects that do not depend on the
#' order of its levels. Between two levels that both lack a taxon, its effect is `NA`.
#'
#' `safeguards = FALSE` turns all of this off, and gives the published test.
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
#' @param n.rej.stop Permutations stop early when each taxon has either this many permuted effects
#'   that are as extreme as its own, or a q-value that is small enough.
#' @param n.cores The number of threads; by default, all. No result depends on it.
#' @param filter.thresh Taxa that are present in less than this share of samples are left out.
#' @param permute `FALSE` gives only the effects and the large-sample test. That test makes too
#'   many false discoveries if the groups differ much in size, with clusters or without.
#' @param verbose `FALSE` silences messages and the progress bar.
#' @param ref.taxon The name of a reference taxon, in place of the most abundant one.
#' @param data A sample sheet in which formulas are evaluated, matched to the table by sample name.
#' @param rank A taxonomic rank to sum to, for a table that comes with a taxonomy.
#' @param cluster The subject, cage or family of each sample, as a vector or a formula.
#' @param strata The batch or site of each sample, as a vector or a formula.
#' @param balance.depth `FALSE` turns off the safeguard for depth alone, and tests the counts as
#'   they are.
#' @param safeguards `FALSE` gives the test as it was published. See Safeguards.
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
#'     Safeguards has the parts of `analysis` that say which acted.}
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
#' Two things differ from the published test, unless `safeguards = FALSE`. A rare taxon's penalty is
#' held to that taxon's own scale, where it could outweigh the data and reverse the sign. And Wald
#' p-values under 0.1 come from counting the permutations that are as extreme. The fitted normal
#' curve is used only beyond the most extreme of them.
#'
#' @inheritParams locom
#' @inheritSection locom Repeated samples and batches
#' @inheritSection locom Safeguards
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
#'   \item{`p.otu.Wald`, `q.otu.Wald`, `detected.otu.Wald`}{The test to report. The first 1,000
#'     permuted effects are made normal by a Yeo-Johnson transformation, and the observed effect is
#'     compared with them.}
#'   \item{`p.otu.perm`, `q.otu.perm`, `detected.otu.perm`, `p.global`}{The permutation tests.}
#'   \item{`p.otu.asymptotic`, `q.otu.asymptotic`, `detected.otu.asymptotic`}{The large-sample test,
#'     from a jackknife.}
#'   \item{`beta`, `beta.var`}{The Wald test's transformed effect and its variance; with
#'     `permute = FALSE` or a factor of several levels, the effect itself and its variance.}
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
