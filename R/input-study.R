# The one path from what a user gives to a `study`:
#   tables               samples x taxa matrices (double or dgCMatrix), under common names
#   relative             for each table, whether it holds shares and not counts
#   reads                for each table, how its values stand for reads: see R/input-reads.R
#   samples              the union of the tables' samples, in order of first appearance
#   trait, confounders   data frames along `samples`, or NULL
#   table.confounders    only if confounders differ between tables: each one's own, named by sample
#   cluster, strata      factors along `samples`, or NULL
#   stratified.by        the names of the variables that the strata come from, if they have any
#   clustered.by         the same for the clusters
#   untransformed        the numbers that a formula transforms, from untransformed_variables()
#   dropped              a data frame of the `table`, `sample` and `reason` of each row left out

# `tables`, `traits` and `confounders` are lists, named by the arguments that messages should name.
# The last two have one element for all tables, or one for each. `also_known` are names that may be
# those of samples. `depth` and `reference` are the arguments of test_abundance().
prepare_study <- function(
  tables,
  traits,
  confounders,
  data = NULL,
  rank = NULL,
  cluster = NULL,
  strata = NULL,
  verbose = TRUE,
  also_known = NULL,
  depth = NULL,
  reference = NULL
) {
  sources <- as_sources(tables)
  data <- as_data_sheet(data)
  inputs <- list(
    trait = trait_inputs(traits, names(sources)),
    confounders = confounder_inputs(confounders, names(sources)),
    cluster = confounder_inputs(list(cluster = cluster), names(sources)),
    strata = confounder_inputs(list(strata = strata), names(sources))
  )
  inputs <- inputs[lengths(inputs) > 0]
  also_known <- if (!is.null(also_known)) rep(list(also_known), length(sources))
  sources <- orient_by_inputs(sources, inputs, data, verbose, also_known)
  named <- !is.null(rownames(sources[[1]]$values))
  sources <- check_sources(sources)
  summed <- sum_sources_to_rank(sources, rank, verbose)
  tables <- source_tables(summed, verbose)
  listed <- lapply(tables, colnames)
  if (length(tables) > 1) {
    tables <- join_taxa(join_samples(tables), verbose)
    check_shared_taxa(tables)
  }
  totals <- lapply(tables, row_totals)
  study <- new_study(tables)
  study$relative <- mapply(is_relative, tables, totals)

  context <- new_context(sources, tables, data, named)
  gathered <- Map(
    \(input, is_group, may_differ) gather_variables(input, context, is_group, is_group, may_differ),
    inputs,
    names(inputs) %in% c("cluster", "strata"),
    names(inputs) == "confounders"
  )
  study <- add_variables(study, gathered)
  for (table in names(tables)) {
    study <- drop_samples(study, names(which(totals[[table]] == 0)), "no reads", table)
  }
  study <- with_reference(study, reference, inputs$trait[[1]]$formula)
  depths <- given_depths(depth, context, study)
  study <- settle_reads(study, unsummed_tables(sources, summed, listed, tables), depths, totals)
  check_no_blanks(study)
  if (verbose && length(tables) > 1) {
    report_overlap(study$tables)
  }
  study
}

add_variables <- function(study, gathered) {
  for (role in names(gathered)) {
    frame <- gathered[[role]]$frame
    if (role == "trait" && is.null(frame)) {
      abort_combiseq("{.arg {gathered$trait$args[1]}} holds no variable.")
    }
    study[role] <- list(if (role %in% c("cluster", "strata")) as_groups(frame) else frame)
  }
  study$table.confounders <- gathered$confounders$by_table
  # Values that came without a name go by their argument's.
  study$stratified.by <- setdiff(names(gathered$strata$frame), "strata")
  study$clustered.by <- setdiff(names(gathered$cluster$frame), "cluster")
  study$untransformed <- c(gathered$trait$untransformed, gathered$confounders$untransformed)
  Reduce(\(study, own) drop_unmatched(study, own, trait = gathered$trait), gathered, study)
}

new_study <- function(tables) {
  list(
    tables = tables,
    relative = NULL,
    samples = all_samples(tables),
    trait = NULL,
    confounders = NULL,
    cluster = NULL,
    strata = NULL,
    dropped = list2DF(list(table = character(), sample = character(), reason = character()))
  )
}

all_samples <- function(tables) unique(unlist(lapply(tables, rownames), use.names = FALSE))

as_groups <- function(frame) {
  if (length(frame) > 1) interaction(frame, drop = TRUE, sep = ":") else frame[[1]]
}

trait_inputs <- function(traits, tables) {
  if (is.null(traits)) {
    return(NULL)
  }
  inputs <- as_inputs(traits, tables)
  given <- lengths(inputs) > 0
  if (!given[1] || any(given[-1]) && !all(given)) {
    abort_combiseq("{.arg {names(traits)[1]}} is missing: give the trait to test, for each table.")
  }
  inputs[given]
}

confounder_inputs <- function(confounders, tables) {
  if (all(vapply(confounders, is.null, TRUE))) {
    return(NULL)
  }
  inputs <- as_inputs(confounders, tables)
  given <- lengths(inputs) > 0
  if (any(given) && !all(given) && (any(given[-1]) || is.null(inputs[[1]]$formula))) {
    abort_combiseq(c(
      "{.arg {inputs[given][[1]]$arg}} is given, but nothing like it for {.arg {tables[!given]}}.",
      i = "Give the same variables for every table, or one formula for all."
    ))
  }
  inputs[given]
}

# Uses the names and the length of whatever describes the samples to see which way round tables are.
orient_by_inputs <- function(sources, inputs, data, verbose, also_known = NULL) {
  evidence <- lapply(seq_along(sources), \(k) {
    own <- lapply(inputs, \(input) input[[min(k, length(input))]])
    sheets <- Filter(\(input) !is.null(input$size), own)
    # The length of an input that serves several tables is not the length of each.
    sized <- Filter(\(input) !is.null(input$size), own[lengths(inputs) == length(sources) | k == 1])
    described <- c(sheets, if (!is.null(data)) list(data))
    numbers <- if (length(sized) == 0) lapply(described, `[[`, "names")
    list(
      known = c(do.call(c, lapply(described, possible_names)), also_known[k], numbers),
      size = if (length(sized) > 0) sized[[1]]$size
    )
  })
  orient_sources(sources, lapply(evidence, `[[`, "known"), lapply(evidence, `[[`, "size"), verbose)
}

check_sources <- function(sources) {
  joined <- length(sources) > 1
  for (arg in names(sources)) {
    values <- sources[[arg]]$values
    check_table_names(values, arg, joined)
    if (joined && is.null(colnames(values))) {
      abort_combiseq(c(
        "{.arg {arg}} has no taxon names, which are needed to join it to the other tables.",
        i = "Set them with {.fn colnames}."
      ))
    }
    sources[[arg]]$values <- fill_names(values)
    check_counts(sources[[arg]]$values, arg)
    check_not_logged(sources[[arg]]$values, arg)
  }
  sources
}

source_tables <- function(sources, verbose) {
  tables <- Map(
    \(source, arg) {
      sum_repeated_taxa(as_double_table(source$values), arg, verbose)
    },
    sources,
    names(sources)
  )
  if (any(vapply(tables, ncol, 0L) < 2)) {
    abort_with_taxa(
      tables,
      "A table needs at least two taxa.",
      "Taxa are compared with each other."
    )
  }
  tables
}

# Drops the samples that `variables`, from gather_variables(), leave without a value. The warning
# gives the loss in each group of the `trait`, which is from there too.
drop_unmatched <- function(study, variables, tables = names(study$tables), trait = NULL) {
  reasons <- c(absent = "no entry in `%s`", incomplete = "a missing value in `%s`")
  for (kind in names(reasons)) {
    samples <- variables[[kind]]
    reason <- sprintf(reasons[[kind]], variables$args)
    for (same in if (any(lengths(samples) > 0)) split(seq_along(tables), reason)) {
      lost <- intersect(unlist(samples[same]), all_samples(study$tables[tables[same]]))
      details <- if (length(lost) > 0) {
        c(
          if (kind == "incomplete") describe_lacking(variables$lacking, lost),
          describe_losses(trait$stages, trait$samples, study$samples, lost)
        )
      }
      study <- drop_samples(study, lost, reason[same[1]], tables[same], details = details)
    }
  }
  study
}

# Removes `samples` from the tables that `table` names or numbers, or from all. `reason` completes
# "Dropped 2 samples with ...", as "no reads" does. `details` are lines to follow that.
drop_samples <- function(study, samples, reason, table = NULL, warn = TRUE, details = NULL) {
  if (length(samples) == 0) {
    return(study)
  }
  tables <- names(study$tables[table %||% TRUE])
  gone <- lapply(study$tables[tables], \(x) intersect(rownames(x), samples))
  gone <- gone[lengths(gone) > 0]
  if (length(gone) == 0) {
    return(study)
  }
  notes <- rlang::set_names(sprintf("{details[%d]}", seq_along(details)), "i")
  for (name in names(gone)) {
    x <- study$tables[[name]]
    if (length(gone[[name]]) == nrow(x)) {
      abort_untestable(c(
        "No sample of {.arg {name}} is left after dropping those with {reason}:
         {first_few(rownames(x))}.",
        notes
      ))
    }
    study$tables[[name]] <- x[!rownames(x) %in% samples, , drop = FALSE]
  }
  if (warn) {
    warn_combiseq(c(
      "Dropped {length(unique(unlist(gone)))} sample{?s} with {reason} from {.arg {names(gone)}}:
       {first_few(unique(unlist(gone)))}.",
      notes
    ))
  }
  study$dropped <- with_dropped(study$dropped, gone, reason)
  align_samples(study)
}

# Adds to a study's `dropped` the samples that are `gone` from each table.
with_dropped <- function(dropped, gone, reason) {
  sample <- unlist(gone, use.names = FALSE)
  if (length(sample) == 0) {
    return(dropped)
  }
  rbind(dropped, data.frame(table = rep(names(gone), lengths(gone)), sample, reason))
}

# The study of some of its tables.
keep_tables <- function(study, tables) {
  study$tables <- study$tables[tables]
  study$relative <- study$relative[tables]
  if (length(study$reads) > 1) {
    study$reads <- study$reads[tables]
  }
  study$dropped <- study$dropped[study$dropped$table %in% names(study$tables), ]
  align_samples(study)
}

# Cuts the samples and their variables down to those that some table still has.
align_samples <- function(study) {
  rows <- match(all_samples(study$tables), study$samples)
  study$samples <- study$samples[rows]
  for (role in c("trait", "confounders", "cluster", "strata")) {
    study[role] <- list(keep_rows(study[[role]], rows))
  }
  study
}

keep_rows <- function(x, rows) {
  if (is.data.frame(x)) {
    droplevels(x[rows, , drop = FALSE])
  } else if (!is.null(x)) {
    droplevels(x[rows])
  }
}
