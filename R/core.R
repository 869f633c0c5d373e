# The R side of the boundary with the Rust core: threads, progress, errors and interrupts.

# Unwraps the reply of a `.Call()`. The core returns its errors as data, so that no user's text
# passes through a C format string. `explain(error)` may raise a better message from `error$kind`
# and `error$index`; otherwise the core's own is used.
from_core <- function(reply, explain = NULL) {
  error <- reply$error
  if (is.null(error)) {
    return(reply$value)
  }
  if (error$kind == "interrupted") {
    rlang::interrupt()
  }
  if (!is.null(explain)) {
    explain(error)
  }
  kind <- switch(error$kind, request = , threads = "internal", study = "untestable", "input")
  abort_combiseq("{error$message}", kind = kind)
}

# How the core runs a job: on how many threads (0 for all that the process may use), and whom it
# tells of its progress. The bar closes when the frame `envir` ends.
job_control <- function(n_cores = NULL, progress = NULL, envir = parent.frame()) {
  threads <- if (is.null(n_cores)) 0 else check_number(n_cores, "n.cores", min = 1, whole = TRUE)
  if (!tolower(Sys.getenv("_R_CHECK_LIMIT_CORES_")) %in% c("", "false")) {
    threads <- if (threads == 1) 1 else 2
  }
  list(
    threads = min(as.double(threads), 1024),
    progress = if (!is.null(progress)) progress_reporter(progress, envir)
  )
}

# The core first calls this function after a second, so short runs never pay for a bar.
progress_reporter <- function(label, envir) {
  force(envir)
  bar <- NULL
  warned <- FALSE
  function(done, total, seconds) {
    if (is.null(bar)) {
      bar <<- cli::cli_progress_bar(label, total = total, .envir = envir)
    }
    hours <- seconds * total / done / 3600
    if (!warned && done > 0 && hours > 1) {
      warned <<- TRUE
      inform_combiseq("At this rate the run may take up to {signif(hours, 2)} hour{?s}.")
    }
    cli::cli_progress_update(id = bar, set = done, total = total, .envir = envir)
  }
}
