//! The formats of `string(TIMESTAMP)` and `file(TIMESTAMP)`.

use std::time::SystemTime;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::eval::machine::Machine;
use crate::eval::number::whole_integer;
use crate::eval::value::Val;

/// A time, or the present, as `[format] [UTC]` asks. The time of day of a later run is unknown;
/// its date is taken to be today's.
pub fn format(m: &mut Machine<'_>, time: Option<SystemTime>, args: &[Val<'_>]) -> String {
    let utc = args.last().is_some_and(|zone| zone.is("UTC"));
    let default = if utc { "%Y-%m-%dT%H:%M:%SZ" } else { "%Y-%m-%dT%H:%M:%S" };
    let format = args
        .first()
        .filter(|format| !format.is("UTC") && !format.is_empty())
        .map_or(default.into(), |format| format.lossy());
    let fixed = match time {
        Some(time) => Timestamp::try_from(time).ok(),
        None => m
            .env(b"SOURCE_DATE_EPOCH")
            .and_then(|seconds| Timestamp::from_second(whole_integer(&seconds)?).ok()),
    };
    if fixed.is_none() {
        m.journal.spoil();
    }
    let moment = fixed.unwrap_or_else(Timestamp::now).to_zoned_datetime(if utc {
        TimeZone::UTC
    } else {
        TimeZone::system()
    });
    let (mut text, mut letters) = (String::new(), format.chars());
    while let Some(letter) = letters.next() {
        match (letter == '%').then(|| letters.next()).flatten() {
            Some(field) if "aAbBdHIjmMSsUVwyYzZf%".contains(field) => {
                if fixed.is_none() && "HIMSsf".contains(field) {
                    m.unknown("string(TIMESTAMP) differs from run to run");
                }
                let field = if field == 'f' { "%6f".into() } else { format!("%{field}") };
                text += &moment.strftime(&field).to_string();
            }
            other => text.extend([letter].into_iter().chain(other)),
        }
    }
    text
}
