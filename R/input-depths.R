# Tables whose depths no test can use: the logarithms of counts, and blanks beside real samples.

# Counts keep their steps under log(1 + x), so the small values give it away.
check_not_logged <- function(x, arg) {
  values <- stored_values(x)
  if (!is.double(values) || length(values) == 0 || max(values) > 50) {
    return(invisible())
  }
  values <- values[round(seq(1, length(values), length.out = min(length(values), 5000)))]
  values <- unique(values[values > 0])
  undo <- c("expm1(x)" = exp(1), "2^x - 1" = 2, "10^x - 1" = 10)
  for (inverse in names(undo)[any(values != round(values))]) {
    counts <- undo[[inverse]]^values - 1
    # Room for values that were written with three decimals, or with seven digits.
    is_whole <- abs(counts - round(counts)) < 0.0012 * (counts + 1)
    if (sum(counts < 50) >= 3 && all(is_whole & counts > 0.5)) {
      abort_combiseq(c(
        "{.arg {arg}} holds logarithms of counts, which are neither counts nor shares.",
        i = "Give the counts themselves: {.code round({inverse})}."
      ))
    }
  }
}

# A test must match the groups' depths, so a few nearly empty samples as a level of the trait would
# cost all others their reads. The fewer they are, the smaller a gap is worth that.
check_no_blanks <- function(study) {
  is_grouping <- \(x) is.factor(x) || length(unique(x)) == 2
  depths <- NULL
  for (trait in Filter(is_grouping, study$trait)) {
    for (table in names(study$tables)) {
      samples <- rownames(study$tables[[table]])
      values <- trait[match(samples, study$samples)]
      levels <- unique(values)
      for (level in as.vector(levels[tabulate(match(values, levels)) < length(samples) / 4])) {
        depths <- depths %||% table_depths(study)
        own <- which(values == level)
        reads <- c(stats::median(depths[[table]][own]), stats::median(depths[[table]][-own]))
        if (reads[2] / reads[1] >= max(10, 200 * length(own) / length(samples))) {
          abort_blanks(samples[own], as.character(level), table, big_number(round(reads)))
        }
      }
    }
  }
}

# Each sample's reads, in each table.
table_depths <- function(study) {
  stats::setNames(from_core(.Call(wrap__table_depths, table_requests(study))), names(study$tables))
}

abort_blanks <- function(samples, level, table, reads) {
  abort_untestable(c(
    "In {.arg {table}}, the level {.val {level}} has about {reads[1]} reads a sample, and the others
     {reads[2]}. Its samples are {first_few(samples)}.",
    x = "To compare them, the others would have to lose nearly all of their reads.",
    i = "If they are blanks or failed libraries, leave them out."
  ))
}
