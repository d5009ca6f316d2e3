//! The crate as a program that embeds it sees it. One binary, so that it is linked once.
#![cfg(test)]

mod bus;
mod custom_actions;
mod games;
mod index;
mod limits;
mod manager;
mod names;
mod narration;
mod speakers;
mod support;
mod templates;
mod validator;
