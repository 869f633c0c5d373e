# A study in which the first three taxa go with the first three features: up, down and up.
linked_study <- function(n = 120, taxa = 30, features = 8, effect = 1, seed = 1) {
  withr::local_seed(seed)
  samples <- paste0("s", seq_len(n))
  values <- matrix(rnorm(n * features), n, dimnames = list(samples, paste0("f", seq_len(features))))
  logs <- matrix(rnorm(n * taxa), n, dimnames = list(samples, paste0("t", seq_len(taxa))))
  logs[, 1:3] <- logs[, 1:3] + effect * values[, 1:3] * rep(c(1, -1, 1), each = n)
  data <- data.frame(subject = gl(n / 4, 4), age = rexp(n), row.names = samples)
  list(logs = logs, counts = reads_of(logs), features = exp(values), data = data)
}

reads_of <- function(logs, depth = 2000) {
  withr::local_seed(1)
  means <- exp(logs - rep(seq_len(ncol(logs)) / 8, each = nrow(logs)))
  replace(logs, TRUE, rpois(length(logs), depth * means / rowSums(means)))
}

links_of <- function(study, ..., tables = study$counts, features = study$features) {
  test_links(tables, features, study$data, ..., n.cores = 1, verbose = FALSE)
}

# The pairs that are beyond doubt, by name.
clear_links <- function(links, q = 0.01) {
  rows <- tidy(links)
  sort(paste(rows$taxon, rows$feature)[rows$q.value < q])
}

planted_links <- c("t1 f1", "t2 f2", "t3 f3")
