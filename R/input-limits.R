# The stated limits on input, and small helpers that every input message uses.

max_cells <- 2^31
max_file_bytes <- 8e9
max_design_columns <- 200

check_dense_size <- function(rows, columns, what) {
  if (as.double(rows) * columns > max_cells) {
    abort_combiseq(c(
      "{.code {what}} would be a table of {big_number(rows)} x {big_number(columns)}, which is over
       the limit of 2^31 cells.",
      i = "Sum it to a higher rank, or leave out rare taxa first."
    ))
  }
}

check_suggested <- function(package, purpose) {
  if (!nzchar(system.file(package = package))) {
    abort_combiseq(c(
      "The package {.pkg {package}} is needed {purpose}.",
      i = if (package == "jsonlite") {
        "Install it with {.code install.packages(\"{package}\")}."
      } else {
        "Install it with {.code BiocManager::install(\"{package}\")}."
      }
    ))
  }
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

# Text that may not be valid in its encoding, made safe for regular expressions.
valid_text <- function(x) {
  invalid <- !validEnc(x)
  x[invalid] <- iconv(x[invalid], "UTF-8", "UTF-8", sub = "byte")
  x
}
