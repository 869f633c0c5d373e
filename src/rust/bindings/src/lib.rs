//! The R package's entry points. Each converts a request, runs the core and converts the answer.

mod convert;
mod job;
mod links;
mod locom;
mod ordination;
mod score;
mod simulate;
mod study;
mod tables;
mod text;

extendr_api::extendr_module! {
    mod combiseq;
    use links;
    use locom;
    use ordination;
    use score;
    use simulate;
    use study;
    use tables;
    use text;
}
