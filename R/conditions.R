# Errors, warnings and messages. `message` is a cli template written by us: users' text goes in
# through `{}` interpolation, never into the template itself.

abort_combiseq <- function(message, envir = parent.frame()) {
  cli::cli_abort(message, class = "combiseq_error", call = NULL, .envir = envir)
}

warn_combiseq <- function(message, envir = parent.frame()) {
  cli::cli_warn(message, class = "combiseq_warning", .envir = envir)
}

inform_combiseq <- function(message, envir = parent.frame()) {
  cli::cli_inform(message, class = "combiseq_message", .envir = envir)
}
