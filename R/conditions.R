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

# For finished text that most calls print: cli would take longer to format it than a small fit.
inform_plain <- function(text) {
  message(structure(
    list(message = paste0(text, "\n"), call = NULL),
    class = c("combiseq_message", "message", "condition")
  ))
}

# Evaluates `expr`. If that raises one of our errors, `message` goes before it, to say where.
in_context <- function(expr, message, envir = parent.frame()) {
  force(envir)
  withCallingHandlers(expr, combiseq_error = \(error) {
    cli::cli_abort(message, class = "combiseq_error", call = NULL, parent = error, .envir = envir)
  })
}
