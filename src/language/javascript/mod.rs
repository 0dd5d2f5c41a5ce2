//! TypeScript and JavaScript reducers: a source reader, and a thin worker in the user's Node.

mod body;
mod body_calls;
mod bundle;
mod declared;
mod dialect;
mod discovery;
mod front_end;
mod installation;
mod packages;
mod project;
mod reducer;
mod runtime;
mod shapes;
mod strip;
mod syntax;
mod types;
mod zod;

pub(crate) use runtime::JavaScript;
