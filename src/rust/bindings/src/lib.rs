//! The R package's entry points. Each converts a request, runs the core and converts the answer.

mod abundance;
mod convert;
mod job;
mod ordination;
mod simulate;
mod tables;
mod text;

extendr_api::extendr_module! {
    mod combiseq;
    use abundance;
    use ordination;
    use simulate;
    use tables;
    use text;
}
