//! Text as UTF-8, whatever its byte-order mark says that it is.

use std::io::Read;

use encoding_rs_io::DecodeReaderBytesBuilder;

/// Bytes that are not valid UTF-8 pass unchanged, to be refused where they are used.
pub(crate) fn as_utf8(bytes: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}
