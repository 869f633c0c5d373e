# Numbers, names and tables as text, for messages, printed results and plots.

number_of <- function(n, one, many = paste0(one, "s")) {
  sprintf("%s %s", big_number(n), ifelse(n == 1, one, many))
}

format_p <- function(p) {
  p <- signif(p, 2)
  ifelse(is.na(p), "NA", ifelse(p < 1e-5, sprintf("%.1e", p), sprintf("%.*f", decimals(p), p)))
}

# With the same decimals throughout: two, or more if all effects are tiny, as those for one day are.
format_effects <- function(x) {
  largest <- max(abs(x[is.finite(x)]), 0)
  x[] <- format(sprintf("%.*f", max(decimals(largest), 2L), x), justify = "right")
  x
}

# How many decimals show two significant digits.
decimals <- function(x) as.integer(ifelse(is.finite(x) & x > 0, pmax(1 - floor(log10(x)), 0), 2))

# An ID at the end of a name, as in "Parvimonas micra [ref_mOTU_v2_1145]".
id_pattern <- " \\[[^][]{1,24}\\]$"

# Names that fit in a column or on an axis, and keep what tells taxa apart: an ID, which does not
# count towards the `width`; the end of a lineage; and both ends of names that start alike.
short_names <- function(names, width = 36) {
  distinct <- unique(names)
  whole <- valid_text(distinct)
  text <- sub(id_pattern, "", whole)
  ids <- substring(whole, nchar(text) + 1)
  shorten <- function(head) {
    tail <- substring(text, nchar(text) - width + head + 4)
    paste0(ifelse(nchar(text) > width, paste0(substring(text, 1, head), "...", tail), text), ids)
  }
  short <- shorten(ifelse(grepl("[;|]", text), 0, width - 3))
  alike <- short %in% short[duplicated(short)]
  short[alike] <- shorten(width %/% 2)[alike]
  make.unique(short, " ")[match(names, distinct)]
}

# "a, b and c", or "a, b and 7 more".
in_words <- function(x, n = Inf) {
  x <- c(utils::head(x, n), if (length(x) > n) paste(big_number(length(x) - n), "more"))
  if (length(x) > 1) paste(toString(x[-length(x)]), "and", x[length(x)]) else x
}

capitalised <- function(x) paste0(toupper(substr(x, 1, 1)), substring(x, 2))

in_order <- function(x) factor(x, unique(x))

# Lines of a table with a header. The first `left` columns are set to the left.
table_lines <- function(columns, left = 1) {
  cells <- Map(
    \(values, name, k) {
      text <- if (is.numeric(values)) big_number(values) else as.character(values)
      encodeString(c(name, text), width = NA, justify = if (k <= left) "left" else "right")
    },
    columns,
    names(columns),
    seq_along(columns)
  )
  trimws(do.call(paste, c("", unname(cells), sep = "  ")), "right")
}

# The first few of a user's names or values, as one string for a message.
first_few <- function(x, n = 5, quote = "\"") {
  if (length(x) == 0) {
    return("none")
  }
  shown <- encodeString(as.character(x[seq_len(min(n, length(x)))]), quote = quote)
  long <- nchar(shown) > 120
  shown[long] <- paste0(substr(shown[long], 1, 116), "...", quote)
  paste0(toString(shown), if (length(x) > n) sprintf(" and %d more", length(x) - n))
}

big_number <- function(x) format(x, big.mark = ",", scientific = FALSE, trim = TRUE)

percent <- function(share) paste0(trimws(formatC(100 * share, digits = 3, format = "fg")), "%")
