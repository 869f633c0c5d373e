# Sample names across tables and sheets.

# Like match(), but a name also matches what make.names() made of it, if no other name does.
match_samples <- function(x, table) {
  index <- match(x, table)
  open <- which(is.na(index) & !is.na(x))
  free <- if (length(open) > 0) setdiff(which(!is.na(table)), index)
  if (length(free) == 0) {
    return(index)
  }
  ours <- make.names(valid_text(x[open]))
  theirs <- make.names(valid_text(table[free]))
  partner <- match(ours, theirs)
  clear <- !ours %in% c(ours[duplicated(ours)], theirs[duplicated(theirs)])
  found <- which(clear & (ours == x[open] | theirs[partner] == table[free[partner]]))
  index[open[found]] <- free[partner[found]]
  index
}

# Gives each sample one name in all tables: the one that make.names() has not changed.
join_samples <- function(tables) {
  samples <- rownames(tables[[1]])
  rows <- list(seq_along(samples))
  for (k in seq_along(tables)[-1]) {
    own <- rownames(tables[[k]])
    index <- match_samples(own, samples)
    new <- is.na(index)
    respelled <- which(own != samples[index])
    original <- respelled[own[respelled] != make.names(valid_text(own[respelled]))]
    samples[index[original]] <- own[original]
    index[new] <- length(samples) + seq_len(sum(new))
    samples <- c(samples, own[new])
    rows[[k]] <- index
  }
  for (k in seq_along(tables)) {
    if (!identical(rownames(tables[[k]]), samples[rows[[k]]])) {
      rownames(tables[[k]]) <- samples[rows[[k]]]
    }
    for (j in seq_len(k - 1)) {
      check_near_samples(rownames(tables[[j]]), rownames(tables[[k]]), names(tables)[c(j, k)])
    }
  }
  tables
}

# One subject under two names would count as two independent samples, so a near match stops.
check_near_samples <- function(first, second, args) {
  a <- setdiff(first, second)
  b <- setdiff(second, first)
  if (length(a) == 0 || length(b) == 0) {
    return(invisible())
  }
  words <- list(name_words(a), name_words(b))
  pairs <- rbind(
    contained_names(words[[1]], words[[2]]),
    contained_names(words[[2]], words[[1]])[, 2:1]
  )
  certain <- TRUE
  if (nrow(pairs) == 0 && length(a) == length(first)) {
    cores <- lapply(list(a, b), name_cores)
    index <- match(cores[[1]]$core, cores[[2]]$core, incomparables = "")
    pairs <- cbind(seq_along(a), index)[!is.na(index), , drop = FALSE]
    # Two studies may well number their own samples A_1, A_2 and B_1, B_2.
    certain <- cores[[1]]$prefix == cores[[2]]$prefix || !all(is_digits(cores[[1]]$core))
  }
  if (nrow(pairs) == 0) {
    return(invisible())
  }
  pairs <- unique(pairs)
  report_near_samples(
    a[pairs[, 1]],
    b[pairs[, 2]],
    args,
    if (certain) abort_combiseq else warn_combiseq
  )
}

report_near_samples <- function(a, b, args, signal) {
  signal(c(
    "{length(a)} sample name{?s} of {.arg {args[1]}} would match {.arg {args[2]}} but for a prefix,
     a suffix or the spelling: {first_few(sprintf('\"%s\" / \"%s\"', a, b), 3, quote = '')}.",
    i = "If these are the same samples, give them the same names, with {.fn rownames} or with
         {.arg sample.names} of {.fn read_taxa}. If not, give them names that differ clearly."
  ))
}

# "S01-L001" is the words s, 1, l, 1. So S1 is part of it, but not of S10.
name_words <- function(x) {
  x <- gsub("(?<=[a-z])(?=[0-9])|(?<=[0-9])(?=[a-z])", " ", tolower(valid_text(x)), perl = TRUE)
  x <- gsub("(?<![0-9])0+(?=[0-9])|^[[:punct:] ]+", "", x, perl = TRUE)
  strsplit(gsub("[[:punct:] ]+", " ", x, perl = TRUE), " ", fixed = TRUE)
}

# The pairs (i, j) for which the words of `short[[i]]` stand, in a run, in `long[[j]]`.
contained_names <- function(short, long) {
  runs <- function(words, starts, size) {
    do.call(paste, lapply(seq_len(size) - 1, \(offset) words[starts + offset]))
  }
  short_words <- unlist(short)
  long_words <- unlist(long)
  starts <- cumsum(lengths(short)) - lengths(short) + 1
  owner <- rep(seq_along(long), lengths(long))
  words_left <- lengths(long)[owner] - sequence(lengths(long)) + 1
  pairs <- lapply(setdiff(lengths(short), 0), \(size) {
    i <- which(lengths(short) == size)
    at <- which(words_left >= size)
    hit <- match(runs(short_words, starts[i], size), runs(long_words, at, size))
    cbind(i, owner[at[hit]])[!is.na(hit), , drop = FALSE]
  })
  do.call(rbind, c(list(matrix(0L, 0, 2)), pairs))
}

# Names without the prefix and the suffix that all of them have, as in S1_16S and S2_16S.
name_cores <- function(x) {
  x <- valid_text(x)
  shared_part <- function(pattern) {
    part <- character(length(x))
    found <- regexpr(pattern, x, perl = TRUE)
    part[found > 0] <- regmatches(x, found)
    if (length(x) > 1 && all(part == part[1])) part[1] else ""
  }
  prefix <- ""
  while (nzchar(part <- shared_part("^[^._ -]*[._ -]"))) {
    prefix <- paste0(prefix, part)
    x <- substring(x, nchar(part) + 1)
  }
  while (nzchar(part <- shared_part("[._ -][^._ -]*$"))) {
    x <- substr(x, 1, nchar(x) - nchar(part))
  }
  list(prefix = prefix, core = x)
}
