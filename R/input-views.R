# The input path of combi(). It returns:
#   views           dense samples x features matrices, each with its own samples, under common
#                   sample names; they may be integers, and hold negative and missing values
#   expression_set  for each view, whether it was an ExpressionSet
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
      check_dense_size(nrow(source$values), ncol(source$values), arg)
      x <- as.matrix(source$values)
      if (is.double(x) && is_unbounded(survey_view(x, control))) {
        abort_cells(x, is.infinite(x), arg, "infinite", "Give finite values, or NA.")
      }
      # Counts of one taxon add up; two measurements of one compound do not.
      if (anyDuplicated(colnames(x)) && any(x < 0 | x != trunc(x), na.rm = TRUE)) {
        if (verbose) {
          inform_combiseq(
            "Numbered the repeated feature names of {.arg {arg}}:
             {first_few(unique(colnames(x)[duplicated(colnames(x))]))}."
          )
        }
        colnames(x) <- make.unique(colnames(x))
      }
      sum_repeated_taxa(x, arg, verbose)
    },
    sources,
    names(sources)
  )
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
