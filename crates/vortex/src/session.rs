//! The encodings that arrays may have.

use std::sync::LazyLock;

use vortex_array::session::ArraySessionExt;
use vortex_session::VortexSession;

pub(crate) static SESSION: LazyLock<VortexSession> = LazyLock::new(|| {
    let session = vortex_array::array_session();
    vortex_alp::initialize(&session);
    vortex_bytebool::initialize(&session);
    vortex_datetime_parts::initialize(&session);
    vortex_decimal_byte_parts::initialize(&session);
    vortex_fastlanes::initialize(&session);
    vortex_fsst::initialize(&session);
    vortex_onpair::initialize(&session);
    vortex_runend::initialize(&session);
    vortex_sequence::initialize(&session);
    vortex_sparse::initialize(&session);
    vortex_zigzag::initialize(&session);
    vortex_zstd::initialize(&session);
    session.arrays().register(vortex_pco::Pco);
    session
});

/// For schemas, in which an extension type that we don't know stands for the type that stores it.
pub(crate) static LENIENT_SESSION: LazyLock<VortexSession> = LazyLock::new(|| {
    let session = vortex_array::array_session();
    session.allow_unknown();
    session
});
