//! Files go in and out as their authors meant them.

mod model_file;
