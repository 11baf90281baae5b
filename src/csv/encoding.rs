//! Telling a file's encoding, and decoding it piece by piece.

use std::io::{Read, Seek};

use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use super::Error;

const CHUNK_BYTES: usize = 64 << 10;
const STATE_IT: &str =
    "save the file as UTF-8, or state its encoding, as in `csv: {path: ..., encoding: windows-1250}`";

/// How files start that are often mistaken for CSV.
const SIGNATURES: &[(&[u8], &str)] = &[
    (b"PK\x03\x04", "an Excel workbook or a ZIP archive"),
    (b"\xD0\xCF\x11\xE0", "an Excel workbook"),
    (b"\x1F\x8B", "compressed with gzip"),
    (b"\xFF\xFE\0\0", "in UTF-32"),
    (b"\0\0\xFE\xFF", "in UTF-32"),
];

/// A file's characters, with every line end counted. A byte order mark is dropped.
pub struct Chars<R> {
    source: R,
    decoder: Decoder,
    text: String,
    position: usize,
    /// What follows `text`.
    rest: Rest,
    follows_return: bool,
    /// That of the next character, from 1.
    pub line: u64,
}

#[derive(PartialEq)]
enum Rest {
    More,
    Nothing,
    Malformed,
}

impl<R: Read + Seek> Chars<R> {
    /// From the file's start.
    pub fn new(mut source: R, encoding: &'static Encoding) -> Result<Self, Error> {
        source.rewind()?;
        let (decoder, text) = (encoding.new_decoder_with_bom_removal(), String::new());
        Ok(Self { source, decoder, text, position: 0, rest: Rest::More, follows_return: false, line: 1 })
    }

    pub fn read(&mut self) -> Result<Option<char>, Error> {
        loop {
            if let Some(next) = self.text[self.position..].chars().next() {
                self.position += next.len_utf8();
                self.line += u64::from(next == '\r' || (next == '\n' && !self.follows_return));
                self.follows_return = next == '\r';
                return Ok(Some(next));
            }
            match self.rest {
                Rest::More => self.refill()?,
                Rest::Nothing => return Ok(None),
                Rest::Malformed => {
                    let message = format!("this line is not valid {}", self.decoder.encoding().name());
                    return Err(Error::new(self.line, message, STATE_IT));
                }
            }
        }
    }

    fn refill(&mut self) -> Result<(), Error> {
        let mut bytes = Vec::with_capacity(CHUNK_BYTES);
        let is_last = self.source.by_ref().take(CHUNK_BYTES as u64).read_to_end(&mut bytes)? < CHUNK_BYTES;
        self.text.clear();
        self.text.reserve(self.decoder.max_utf8_buffer_length_without_replacement(bytes.len()).unwrap_or_default());
        self.position = 0;
        self.rest = match self.decoder.decode_to_string_without_replacement(&bytes, &mut self.text, is_last).0 {
            DecoderResult::InputEmpty if is_last => Rest::Nothing,
            DecoderResult::InputEmpty => Rest::More,
            DecoderResult::Malformed(..) | DecoderResult::OutputFull => Rest::Malformed,
        };
        Ok(())
    }
}

/// A byte order mark overrules what is stated. Without either, the whole file is read, since any byte may decide.
pub fn detect(file: &mut (impl Read + Seek), stated: Option<&'static Encoding>) -> Result<&'static Encoding, Error> {
    let mut start = Vec::new();
    file.rewind()?;
    file.by_ref().take(256).read_to_end(&mut start)?;
    if let Some((_, what)) = SIGNATURES.iter().find(|(signature, _)| start.starts_with(signature)) {
        return Err(Error::new(1, format!("this file is {what}"), "save it as CSV in UTF-8"));
    }
    if let Some(encoding) = stated.filter(|_| Encoding::for_bom(&start).is_none()).or(wide_or_marked(&start)) {
        return Ok(encoding);
    }
    let (mut chars, mut is_ascii) = (Chars::new(&mut *file, UTF_8)?, true);
    while chars.rest == Rest::More {
        chars.refill()?;
        is_ascii &= chars.text.is_ascii();
    }
    match chars.rest {
        Rest::Malformed if is_ascii => check_western(Chars::new(file, WINDOWS_1252)?).map(|()| WINDOWS_1252),
        // A file that starts as UTF-8 and goes on otherwise is refused at that line.
        _ => Ok(UTF_8),
    }
}

/// The encoding that a text's first bytes prove: by a byte order mark, or by the zeros of UTF-16.
pub fn wide_or_marked(bytes: &[u8]) -> Option<&'static Encoding> {
    let start = &bytes[..bytes.len().min(256)];
    let zeros = |first| start.iter().skip(first).step_by(2).filter(|&&byte| byte == 0).count();
    let wide = if zeros(1) > zeros(0) { UTF_16LE } else { UTF_16BE };
    Encoding::for_bom(start)
        .map(|(encoding, _)| encoding)
        .or((zeros(0).max(zeros(1)) > start.len() / 8).then_some(wide))
}

/// Any bytes are valid Windows-1252, but those of another encoding seldom make words in it.
fn check_western(mut chars: Chars<impl Read + Seek>) -> Result<(), Error> {
    let is_letter = |c: char| c.is_alphabetic() && !"ªº".contains(c);
    let (mut before, mut current, mut accented) = (' ', ' ', 0);
    loop {
        let line = chars.line;
        let next = chars.read()?;
        let after = next.unwrap_or(' ');
        accented = if !current.is_ascii() && is_letter(current) { accented + 1 } else { 0 };
        let is_odd = match current {
            _ if current.is_ascii() => false,
            'Ÿ' | 'ƒ' | 'ˆ' | '\u{80}'..='\u{9f}' => true,
            // An opening quote follows no letter. Its byte starts each hiragana in Shift JIS.
            '‚' if is_letter(before) => true,
            // How two bytes of UTF-8 look.
            'Ã' | 'Â' if !after.is_ascii() => true,
            _ if is_letter(current) => accented > 3 || (before.is_lowercase() && current.is_uppercase()),
            _ => is_letter(before) && is_letter(after) && !"’‘´–—·…®™°×\u{a0}\u{ad}".contains(current),
        };
        if is_odd {
            let sample = crate::value::quote(String::from_iter([before, current, after]).trim());
            let message = format!("this file is not in UTF-8, and in Windows-1252 this line would hold {sample}");
            return Err(Error::new(line, message, STATE_IT));
        }
        if next.is_none() {
            return Ok(());
        }
        (before, current) = (current, after);
    }
}
