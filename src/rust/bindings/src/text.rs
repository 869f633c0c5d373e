//! Looks through a delimited file for the two things that `fread()` does not survive: a quoted
//! field that is not closed, on which it can crash or take the rest of the file for one cell, and
//! a carriage return of its own, at which it counts lines otherwise than R does.

use std::fs::File;
use std::io::{BufRead, BufReader};

use extendr_api::prelude::*;

use crate::convert::{Failure, reply};

#[derive(Clone, Copy, PartialEq)]
enum Field {
    Starting,
    Plain,
    Quoted,
    /// Just after a quote in a quoted field, which either ends it or is doubled.
    Closing,
    Broken,
}

impl Field {
    fn next(self, byte: u8, separator: u8) -> Self {
        let ends = byte == separator || byte == b'\n' || byte == b'\r';
        match (self, byte) {
            (Self::Broken, _) => Self::Broken,
            (Self::Quoted, b'"') => Self::Closing,
            (Self::Quoted, _) | (Self::Starting | Self::Closing, b'"') => Self::Quoted,
            _ if ends => Self::Starting,
            (Self::Starting | Self::Closing, b' ') => self,
            (Self::Closing, _) => Self::Broken,
            _ => Self::Plain,
        }
    }
}

/// Whether the file has a lone carriage return, and the line on which a bad quoted field opens.
fn inspect(path: &str, separator: u8) -> std::io::Result<(bool, Option<usize>)> {
    let mut reader = BufReader::with_capacity(1 << 18, File::open(path)?);
    let (mut line, mut field) = (Vec::new(), Field::Starting);
    let (mut number, mut opened, mut lone_return) = (0, 0, false);
    while field != Field::Broken && reader.read_until(b'\n', &mut line)? > 0 {
        number += 1;
        lone_return |= line.strip_suffix(b"\r\n").unwrap_or(&line).contains(&b'\r');
        if field != Field::Quoted {
            opened = number;
        }
        if line.contains(&b'"') {
            field = line
                .iter()
                .fold(field, |field, &byte| field.next(byte, separator));
        }
        line.clear();
    }
    let bad = matches!(field, Field::Quoted | Field::Broken);
    Ok((lone_return, bad.then_some(opened)))
}

#[extendr]
fn inspect_text(path: &str, separator: &str) -> List {
    reply(|| {
        let separator = separator.bytes().next().unwrap_or(b'\t');
        let (lone_return, bad_quote) =
            inspect(path, separator).map_err(|error| Failure::new("file", error))?;
        Ok(list!(
            lone_return = lone_return,
            bad_quote = bad_quote.unwrap_or(0) as f64
        ))
    })
}

extendr_module! {
    mod text;
    fn inspect_text;
}
