# Users' text: names and values made comparable, and what they look like.

# Text that may not be valid in its encoding, made safe for regular expressions.
valid_text <- function(x) {
  invalid <- !validEnc(x)
  x[invalid] <- iconv(x[invalid], "UTF-8", "UTF-8", sub = "byte")
  x
}

# Text from a file, in one Unicode form: macOS writes an accent as a character of its own, and
# spreadsheets write no-break spaces.
clean_text <- function(x, ...) {
  foreign <- grepl("[^\\x01-\\x7f]", x, perl = TRUE, useBytes = TRUE)
  if (any(foreign)) {
    x[foreign] <- utf8::utf8_normalize(iconv(x[foreign], "UTF-8", "UTF-8", sub = "byte"), ...)
    x[foreign] <- gsub("[\u00a0\u202f]", " ", x[foreign])
  }
  x
}

# as.character() would write the sample 100000 as "1e+05".
as_names <- function(x) {
  if (!is.double(x) || is.object(x)) {
    return(as.character(x))
  }
  replace(sprintf("%.15g", x), is.na(x), NA)
}

is_blank <- function(x) if (is.character(x)) is.na(x) | !nzchar(x) else is.na(x)

is_number <- function(x) !is.na(suppressWarnings(as.double(chartr(",", ".", x))))

is_digits <- function(x) grepl("^[0-9]+$", x, perl = TRUE, useBytes = TRUE)

# Whether `names` are among `wanted`, whatever their case, and with spaces or underscores.
in_names <- function(names, wanted) {
  fold <- function(x) chartr("_", " ", tolower(x))
  # Changing case is slow, so it is tried on the few distinct beginnings first.
  starts <- substr(names, 1, 3)
  distinct <- unique(starts)
  found <- starts %in% distinct[fold(distinct) %in% substr(fold(wanted), 1, 3)]
  found[found] <- fold(names[found]) %in% fold(wanted)
  found
}

# grepl() for text that repeats itself much.
matches <- function(x, pattern) {
  distinct <- unique(x)
  grepl(pattern, distinct, perl = TRUE)[match(x, distinct)]
}

# The value that at least `share` of `x` have, or NULL.
prevailing <- function(x, share) {
  counts <- tabulate(match(x, x, incomparables = NA), length(x))
  if (any(counts > 0 & counts >= share * length(x))) x[which.max(counts)]
}

# `x`, with `y` where it is NA.
fill_with <- function(x, y) {
  open <- which(is.na(x))
  replace(x, open, if (length(y) == 1) y else y[open])
}
