//! From a file's bytes to its cells: [`file`] unpacks and decodes, [`text`] splits, and [`column`]
//! tells numbers from text. What the cells mean is left to the caller.

pub mod column;
pub mod file;
mod rows;
pub mod text;

/// Why a file was not read. Each message continues a sentence that starts with the file's name.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("could not be unpacked or read, and may have been cut short: {0}")]
    Io(#[from] std::io::Error),
    #[error("is a damaged archive, or of a kind that cannot be unpacked: {0}")]
    Zip(#[from] zip::result::ZipError),

    #[error("is over the limit of {0}")]
    Limit(&'static str),
    #[error("is not {0} text, as line {1} shows")]
    Encoding(&'static str, usize),
    #[error("cannot be decoded, since {0:?} is no known encoding")]
    UnknownEncoding(String),
    #[error("has a quoted field that is not closed, on line {0}")]
    Quote(usize),
    #[error("has no header for column {column}, in which line {line} has a value")]
    LongRow { line: usize, column: usize },
    #[error(transparent)]
    Interrupted(#[from] combiseq_compute::Interrupted),
}

pub type Result<T> = std::result::Result<T, Error>;

/// The number of line ends, which in old Mac files are carriage returns.
fn line_ends(bytes: &[u8]) -> usize {
    let count = |end| memchr::memchr_iter(end, bytes).count();
    Some(count(b'\n'))
        .filter(|&n| n > 0)
        .unwrap_or_else(|| count(b'\r'))
}
