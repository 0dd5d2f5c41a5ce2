//! The well-known ways of writing a value as text, each with as many examples as are wanted.

use smol_str::format_smolstr;
use strum::VariantArray;

use crate::model::value::Value;

/// A type that takes several is drawn in the first of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, VariantArray)]
pub(crate) enum Format {
    Uuid,
    /// With a zone, as RFC 3339 and JavaScript write it.
    Instant,
    LocalTimestamp,
    Date,
    Time,
    Decimal,
    Version,
    IpAddress,
    Ipv6Address,
    SocketAddress,
    Url,
    Email,
    Duration,
    Sha256,
    Char,
}

const CHARS: [char; 12] = ['a', 'b', 'c', 'd', 'A', ' ', '0', '\n', 'é', 'ß', '中', '🙂'];
/// Only this many examples are known again when they come back.
const RECOGNISED: u64 = 64;

impl Format {
    /// The first few differ in their last part, and then in larger ones.
    pub fn nth(self, n: u64) -> Value {
        // Two examples share each day, and no month has fewer than 28.
        let day = n / 2;
        let date = format_smolstr!("{}-{:02}-{:02}", 2024 + day / 336 % 100, 1 + day / 28 % 12, 1 + day % 28);
        let time = format_smolstr!("{:02}:{:02}:{:02}", n % 2 * 12 + n / 8 % 12, n / 4 % 60, n / 16 % 60);
        Value::Str(match self {
            Format::Uuid => format_smolstr!("{:08x}-0000-4000-8000-{:012x}", n >> 32, (n & 0xffff_ffff) + 1),
            Format::Instant => format_smolstr!("{date}T{time}.000Z"),
            Format::LocalTimestamp => format_smolstr!("{date}T{time}"),
            Format::Date => format_smolstr!("{}-{:02}-{:02}", 2024 + n / 336 % 100, 1 + n / 28 % 12, 1 + n % 28),
            Format::Time => format_smolstr!("{:02}:{:02}:{:02}", n % 24, n / 24 % 60, n / 1_440 % 60),
            Format::Decimal => match (n % 4, n / 4 % 1_000_000_000) {
                (0, whole) => format_smolstr!("{whole}"),
                (1, whole) => format_smolstr!("{whole}.10"),
                (2, whole) => format_smolstr!("-{}", whole + 1),
                (_, whole) => format_smolstr!("{whole}.{:03}", n % 1_000),
            },
            Format::Version => format_smolstr!("{}.{}.{}", n / 48, n / 4 % 12, n % 4),
            Format::IpAddress => format_smolstr!("10.{}.{}.{}", n >> 16 & 255, n >> 8 & 255, n & 255),
            Format::Ipv6Address => format_smolstr!("2001:db8::{:x}", 1 + n % 0xffff),
            Format::SocketAddress => format_smolstr!("10.0.0.{}:{}", n / 2 % 256, 80 + n % 2),
            Format::Url => format_smolstr!("https://host{}.example/page{}", n / 2, n % 2),
            Format::Email => format_smolstr!("user{n}@mail.example"),
            Format::Duration => format_smolstr!("PT{}S", n % 1_000_000),
            Format::Sha256 => format_smolstr!("{n:064x}"),
            Format::Char => {
                let letter = CHARS.get(n as usize).copied().or(char::from_u32((n % 0x1_0000) as u32));
                format_smolstr!("{}", letter.unwrap_or(char::MAX))
            }
        })
    }

    pub fn position(self, text: &Value) -> Option<u64> {
        (0..RECOGNISED).find(|&n| self.nth(n) == *text)
    }
}
