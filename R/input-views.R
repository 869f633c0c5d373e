# The input path of combi(). It returns:
#   views           dense samples x features matrices, each with its own samples, under common
#                   sample names; they may be integers, and hold negative and missing values
#   expression_set  for each view, whether it was an ExpressionSet
#   oriented        whether anything but the views' own names shows which side has the samples
#   samples         the union of the views' samples, in order of first appearance
#   covariates      a data frame along `samples`, or NULL
#   confounders     for each view, a data frame along that view's rows, or NULL
#   dropped         a data frame of the `table`, `sample` and `reason` of each row left out
prepare_views <- function(
  views,
  covariates = NULL,
  confounders = NULL,
  data = NULL,
  rank = NULL,
  verbose = TRUE,
  control = job_control(1)
) {
  sources <- as_sources(views, "View")
  data <- as_data_sheet(data, "sampleData")
  inputs <- list(
    covariates = list(as_input(covariates, "covariates")),
    confounders = as_inputs(list(confounders = confounders), names(sources))
  )
  sources <- orient_by_inputs(sources, inputs, data, verbose, shared_names(sources))
  named <- !is.null(rownames(sources[[1]]$values))
  views <- join_samples(view_tables(sources, rank, verbose, control))
  context <- new_context(sources, views, data, named)

  study <- new_study(views)
  gathered <- if (!is.null(covariates)) gather_variables(inputs$covariates, context)
  study <- drop_unmatched(study, gathered)
  adjusted <- view_confounders(inputs$confounders, context)
  for (variables in adjusted) {
    study <- drop_unmatched(study, variables, variables$views)
  }
  along <- function(frame, samples) keep_rows(frame, match(samples, rownames(frame)))
  frames <- rep_len(lapply(adjusted, `[[`, "frame"), length(views))
  list(
    views = study$tables,
    expression_set = vapply(sources, \(source) isTRUE(source$expression_set), TRUE),
    oriented = any(vapply(sources, `[[`, TRUE, "oriented")) ||
      !all(vapply(list(covariates, confounders, data), is.null, TRUE)),
    samples = study$samples,
    covariates = along(gathered$frame, study$samples),
    confounders = Map(\(view, frame) along(frame, rownames(view)), study$tables, frames),
    dropped = study$dropped
  )
}

# For each view, the other views' names that may be its samples. Two count tables can share their
# taxa too, so views whose rows match are left as they are.
shared_names <- function(sources) {
  rows <- lapply(sources, \(x) rownames(x$values))
  sides <- lapply(sources, \(x) if (x$oriented) rownames(x$values) else dimnames(x$values))
  lapply(seq_along(sources), \(k) {
    others <- function(names) unique(unlist(names[-k], use.names = FALSE))
    if (all(is.na(match_samples(rows[[k]], others(rows))))) others(sides) else rows[[k]]
  })
}

view_tables <- function(sources, rank, verbose, control) {
  for (arg in names(sources)) {
    check_table_names(sources[[arg]]$values, arg, joined = length(sources) > 1)
    sources[[arg]]$values <- fill_names(sources[[arg]]$values)
  }
  sources <- sum_sources_to_rank(sources, rank, verbose)
  Map(
    \(source, arg) {
      check_view_size(source$values, arg)
      x <- as.matrix(source$values)
      if (is.double(x) && is_unbounded(survey_view(x, control))) {
        abort_view_cells(x, is.infinite(x), arg, "infinite", "Give finite values, or NA.")
      }
      merge_repeated_features(x, arg, verbose)
    },
    sources,
    names(sources)
  )
}

# A fit holds several dense copies of a view, at about 40 bytes a cell in all. A sparse table gives
# no sign that there is memory for those.
max_sparse_cells <- 2^28

check_view_size <- function(x, arg) {
  check_dense_size(nrow(x), ncol(x), arg)
  cells <- as.double(nrow(x)) * ncol(x)
  if (!is.matrix(x) && cells > max_sparse_cells) {
    abort_combiseq(c(
      "{.arg {arg}} is a sparse table of {big_number(nrow(x))} x {big_number(ncol(x))}, which is
       over the limit of 2^28 cells. A fit would need about {round(cells * 40 / 1e9)} GB.",
      i = "Leave out rare features, or sum to a higher {.arg rank}. If you have that much memory,
           give {.code as.matrix()} of it."
    ))
  }
}

# Counts of one taxon add up; two measurements of one compound do not.
merge_repeated_features <- function(x, arg, verbose) {
  features <- colnames(x)
  if (!anyDuplicated(features)) {
    return(x)
  }
  summed <- !any(x < 0 | x != trunc(x), na.rm = TRUE)
  if (verbose) {
    inform_combiseq(
      "{if (summed) 'Summed' else 'Numbered'} the features of {.arg {arg}} that share a name:
       {first_few(unique(features[duplicated(features)]))}."
    )
  }
  if (summed) sum_columns(x, features) else `colnames<-`(x, make.unique(features))
}

abort_view_cells <- function(...) abort_cells(..., columns = "Features")

# Names cannot show which side has the samples if there is one view, or if the views share the names
# of both sides, as two tables of the same taxa do. Their totals can.
check_samples_in_rows <- function(input, control) {
  views <- input$views
  features <- unlist(lapply(views, colnames), use.names = FALSE)
  shares_features <- anyDuplicated(features[!grepl("^Taxon[0-9]+$", features)]) > 0
  if (input$oriented || (length(views) > 1 && !shares_features)) {
    return(invisible())
  }
  sides <- vapply(views, feature_side, "", control)
  rows <- "The first rows are {first_few(rownames(views[[1]]), 3)}."
  advice <- "If they are features, turn the table round with {.fn t}. If they are samples, say so by
             giving their sheet as {.arg sampleData}."
  if (any(sides == "rows") && !any(sides == "columns")) {
    report <- if (length(views) > 1) abort_combiseq else warn_combiseq
    report(c(
      "The rows of {.arg {names(views)[sides == 'rows']}} look like features, not samples: their
       totals differ far more than the columns' do.",
      x = rows,
      i = advice
    ))
  } else if (length(views) > 1 && !any(sides == "columns")) {
    inform_combiseq(c(
      "The views share the names of both rows and columns. The rows were taken as samples.",
      i = rows,
      i = advice
    ))
  }
}

# Features' totals differ by orders of magnitude, and samples' totals much less.
feature_side <- function(x, control) {
  survey <- survey_view(x, control)
  if (survey$least < 0 || survey$most <= 0 || min(dim(x)) < 8) {
    return("unknown")
  }
  spread <- vapply(survey[c("row_totals", "totals")], \(sums) stats::IQR(log(sums[sums > 0])), 0)
  c("rows", "columns", "unknown")[c(spread > pmax(2 * rev(spread), 1), TRUE)][1]
}

# The `least` and `most` of a matrix's observed cells; their `row_totals`, and their number in each
# row, `row_cells`; and for each column their `totals`, their number `cells`, and the `zeros`.
survey_view <- function(x, control = job_control(1)) {
  from_core(.Call(wrap__survey_view, control, x))
}

is_unbounded <- function(survey) survey$least == -Inf || survey$most == Inf

# One set of variables for all views, or one for each, with the `views` that it is for.
view_confounders <- function(inputs, context) {
  groups <- if (length(inputs) == 1) list(seq_along(context$samples)) else seq_along(inputs)
  Map(
    \(input, k) {
      context[c("samples", "sheets")] <- list(context$samples[k], context$sheets[k])
      c(
        if (!is.null(input)) gather_variables(list(input), context),
        list(views = names(context$samples))
      )
    },
    inputs,
    groups
  )
}
