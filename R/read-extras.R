# Columns beside the counts that are neither samples nor taxa: measures, and sample data.

count_header <- "((num|n|no|number|estimated|est|assigned)[ ._]?(of[ ._])?)?(reads?|counts?|hits)"
share_header <- "(rel(ative)?[ ._]?)?abundance|percent(age)?|perc|pct|%|frac(tion)?|proportion"

# Headers that say what a column measures, and not of which sample.
is_measure <- function(header, kinds = c(count_header, share_header, other_measures)) {
  grepl(sprintf("(?i)^(%s)( ?\\(.*\\))?$", paste(kinds, collapse = "|")), header, perl = TRUE)
}

other_measures <- paste0(
  "x|n|value|freq(uency)?|coverage|score|prevalence|(genome|ref)[ ._]?size|length|",
  "(num[ ._]?)?(u|unique|unique[ ._])reads|read[ ._]counts?"
)

# Of the `columns` of a table with taxa in rows, those that are samples.
sample_columns <- function(columns, file) {
  names <- names(columns)
  measures <- is_measure(names)
  if (length(names) > 0 && all(measures)) {
    best <- which(is_measure(names, count_header))
    best <- if (length(best) > 0) best else which(is_measure(names, share_header))
    best <- if (length(names) == 1) 1 else best
    if (length(best) == 1) {
      report_passed_over(file, "further measures of the one sample", names[-best])
      return(stats::setNames(columns[best], file$name))
    }
  }
  if (sum(measures) > 1 && mean(measures) >= 0.5) {
    abort_file(
      file,
      "has columns that are a profiler's measures, not samples: {first_few(names[measures])}",
      advice = "Keep the column of names and one column of reads."
    )
  }
  # S1_percent beside S1_reads.
  stems <- \(kind) sub(sprintf("(?i)[ ._]+\\(?(%s)\\)?$", kind), "", names, perl = TRUE)
  counted <- stems(paste0(count_header, "|num"))
  shares <- stems(share_header)
  twin <- shares != names & shares %in% counted
  names(columns) <- ifelse(counted %in% shares[twin], counted, names)
  # A sample may be called N or X.
  passed <- twin | measures & nchar(names) > 1
  report_passed_over(file, "columns that are no samples", names[passed])
  columns[!passed]
}

is_sample_variable <- function(names) {
  variables <- paste0(
    "age|bmi|sex|gender|weight|height|group|treatment|condition|status|disease|diagnosis|batch|",
    "run|plate|cage|subject|patient|replicate|time|time[ ._]?point|visit|day|week|month|year|",
    "temperature|dose|smoker|smoking|latitude|longitude|shannon|hba1c"
  )
  ending <- "([ ._]?(id|no|number|years?|yrs|months|days|kg|cm|group)| ?\\(.*\\))?"
  grepl(sprintf("(?i)^((host|body)[ ._])?(%s)%s$", variables, ending), names, perl = TRUE)
}

# Which of a table's `columns` are those of a sample sheet, given that those at `text` are. A
# sheet's columns come before or after the taxa, and are not named as these are.
sheet_columns <- function(columns, text) {
  names <- names(columns)
  coded <- grepl(coded_feature, names, perl = TRUE)
  words <- names[!coded]
  known <- text | names %in% words[is_sample_variable(words) | is_measure(words, count_header)]
  taxon <- coded | grepl(latin_name, names, perl = TRUE) & !known
  if (sum(taxon) < max(1, sum(!known) / 2)) {
    return(known)
  }
  before <- cumsum(taxon) == 0
  after <- rev(cumsum(rev(taxon))) == 0
  outside <- before & rev(cumsum(rev(known & before))) > 0 | after & cumsum(known & after) > 0
  odd <- which(!known & (before | after))
  is_whole <- function(x) is.numeric(x) && isTRUE(all(x %% 1 == 0))
  counted <- length(odd) > 0 && all(vapply(utils::head(columns[taxon], 50), is_whole, TRUE))
  measured <- counted & !vapply(columns[odd], is_whole, TRUE)
  # Labels such as UCG-005 and hgcI_clade are not spelled as the words of a sheet are.
  word <- !grepl("^\\[?[A-Z][a-z]|[0-9]|clade|group|cluster|lineage|genus|symbiont", names[odd])
  odd <- odd[outside[odd] | mean(coded) >= 0.5 | measured | word]
  replace(known, odd[!is.na(parse_taxon(names[odd])$name) & !is_total(names[odd])], TRUE)
}
