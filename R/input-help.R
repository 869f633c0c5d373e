#' Tables, traits and confounders
#'
#' Every analysis takes its data in the same forms, and matches them by name. An ambiguous or
#' impossible input gives an error of class `combiseq_error` that names its cause. Nothing is
#' dropped without a message or a warning.
#'
#' @section Tables:
#' A table holds counts or relative abundances, with samples in rows. It may be:
#'
#' * a matrix or a sparse `Matrix`, such as [read_taxa()] returns;
#' * a data frame, tibble or data.table, whose first column may hold the names;
#' * a `phyloseq` object or `otu_table`, a `SummarizedExperiment` (its assay `counts`, or else its
#'   first) or an `ExpressionSet`, with its sample data and taxonomy.
#'
#' Where a function takes a list of tables, a `MultiAssayExperiment` serves too.
#'
#' `rank` sums each table that has a taxonomy, or lineages for names, to that rank; the result of
#' [read_taxa()] has one. Its help says how ranks are known, and what to do if not. A table with
#' taxa in rows is turned round if the sample names or the length of the trait show it. A repeated
#' taxon name is summed, and a sample with no reads is dropped. A repeated sample name is an error,
#' as is a missing, negative or infinite count.
#'
#' @section Depth and dropped counts:
#' What a sample can show depends on its number of reads. For relative abundances (proportions,
#' percentages or per million), give those to [test_abundance()] or [test_links()] as `depth`.
#' Otherwise they are inferred, before any sum to a `rank`: shares that came from counts are whole
#' multiples of one read's share. For others, such as MetaPhlAn's, the least share stands for one
#' read: each sample's own in a table with many rare taxa, and else the table's.
#'
#' Pipelines such as DADA2 and Bracken drop counts under a floor, which is found from how often the
#' small counts occur. A sum hides it, so give the table as the pipeline wrote it, and use `rank`.
#'
#' @section Traits and confounders:
#' Give a vector, a matrix or a data frame, or a one-sided formula such as `~ sex + log(age)`. A
#' formula is evaluated in `data`, such as [read_samples()] returns, or else in the table's own
#' sample data. One formula serves all tables.
#'
#' Numbers and logicals are used as they are. A factor or text is compared with its first level;
#' choose another with `reference` in [test_abundance()], or with
#' `~ relevel(factor(group), "control")` anywhere. Text that is nearly all numbers is an error,
#' since a word for a missing value would otherwise turn a measurement into groups.
#'
#' Values are matched to samples by their names, or by a column that holds the sample names, in any
#' order. Without names they are paired by position, which `data` never is. Samples with no entry or
#' a missing value are dropped with a warning, which names the variable and counts the loss in each
#' group. To keep them, make the missing values a level with [addNA()]: it is called `(missing)`,
#' and a factor that has it is not ordered.
#'
#' A sample has one trait, but a confounder, such as its batch, may differ between tables: that
#' gives a warning, and each table's own values are used.
#'
#' A constant or redundant confounder is dropped. A trait that is constant, or that the confounders
#' or the tables determine, is an error.
#'
#' @section Names across tables:
#' Sample names match when they are equal, or when one is what [make.names()] made of the other.
#' Names that would match but for a prefix or a suffix, such as `S1` and `S1_L001`, are an error:
#' one subject would count as two independent samples.
#'
#' Taxon names match when they differ only in a rank prefix, the lineage in front, letter case,
#' quotes, or an underscore for a space. They take the spelling of the first table. [match_taxa()]
#' shows the names that nearly match, and joins those that you choose.
#'
#' @section Limits:
#' A dense table may have 2^31 cells, a file 8 GB, and a design 200 columns.
#'
#' @name combiseq-inputs
NULL
