//! A job's hold on something that is scarce.

use std::sync::Weak;

use icesift_error::Result;

#[derive(Clone, Copy)]
pub(crate) enum Resource {
    Cores,
    /// Room for what has been fetched from a store and not yet decoded.
    FetchedBytes,
}

/// Where a running job asks for resources.
pub(crate) trait Claims {
    /// Waits for this job's turn. The caller must hold no lock that another job may need.
    fn claim(&self, resource: Resource, amount: usize) -> Result<Claim>;
}

/// A share of a [`Resource`], held until this is dropped.
pub(crate) struct Claim {
    /// Weak, as a job that never gets to run may hold a claim.
    lender: Weak<dyn Lender>,
    resource: Resource,
    amount: usize,
}

pub(super) trait Lender: Send + Sync {
    fn give_back(&self, resource: Resource, amount: usize);
}

impl Claim {
    pub(super) fn new(lender: Weak<dyn Lender>, resource: Resource, amount: usize) -> Self {
        Self { lender, resource, amount }
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        if let Some(lender) = self.lender.upgrade() {
            lender.give_back(self.resource, self.amount);
        }
    }
}
