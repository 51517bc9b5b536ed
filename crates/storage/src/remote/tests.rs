//! What a session's connections do. The services themselves are tested against real servers, in `tests/remote`.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use icesift_error::ErrorKind;
use object_store::memory::InMemory;
use object_store::{ObjectStore, ObjectStoreExt};

use crate::{Access, Connections, Counts, Storage, block_on};

const PATIENCE: Duration = Duration::from_secs(60);

fn store_with(key: &'static str, text: &'static str) -> Arc<dyn ObjectStore> {
    block_on(async move {
        let store = InMemory::new();
        store.put(&key.into(), text.into()).await.unwrap();
        Ok(Arc::new(store) as _)
    })
    .unwrap()
}

/// A web server on loopback. Gives the URL of a file, and news of each connection that opens and that closes.
fn web_server() -> (String, Receiver<()>, Receiver<()>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/file", listener.local_addr().unwrap());
    let ((opening, opened), (closing, closed)) = (mpsc::channel(), mpsc::channel());
    thread::spawn(move || {
        for stream in listener.incoming().map(Result::unwrap) {
            let (_, closing) = (opening.send(()), closing.clone());
            thread::spawn(move || {
                for _ in BufReader::new(&stream).lines().map_while(Result::ok).filter(String::is_empty) {
                    (&stream).write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nhi").unwrap();
                }
                let _ = closing.send(());
            });
        }
    });
    (url, opened, closed)
}

fn storage_named(user_agent: &str, connections: &Connections) -> Storage {
    let options = [("user_agent".into(), user_agent.into())].into();
    Storage::new(Access { options, ..Access::default() }).unwrap().with_connections(connections)
}

#[test]
fn a_callers_store_serves_the_paths_under_its_prefix_and_is_counted() {
    let connections = Connections::default().with_store("memory://lake/t", store_with("t/digits", "0123456789"));
    let storage = Storage::local().with_connections(&connections.unwrap());
    assert_eq!(storage.open("memory://lake/t/digits").unwrap().read(3..6).unwrap(), "345");
    assert_eq!(storage.read_range(crate::FileId::at("memory://lake/t/digits"), 1..3).unwrap(), "12");
    assert_eq!(storage.list("memory://lake/t").unwrap().unwrap(), ["digits"]);
    assert_eq!(storage.counts(), Counts { requests: 3, bytes: 12 });
    assert_eq!(storage.read("memory://lake/t/gone").unwrap_err().kind(), ErrorKind::NotFound);
    assert_eq!(storage.read("memory://lake/t2/digits").unwrap_err().kind(), ErrorKind::Unsupported);
}

#[test]
fn the_longest_prefix_chooses_the_store() {
    let inner = Connections::default().with_store("memory://lake/t/", store_with("t/file", "inner")).unwrap();
    let both = inner.with_store("memory://lake", store_with("t/file", "outer")).unwrap();
    assert_eq!(Storage::local().with_connections(&both).read("memory://lake/t/file").unwrap(), "inner");
    assert_eq!(both.with_store("/lake", store_with("file", "")).unwrap_err().kind(), ErrorKind::InvalidArgument);
}

#[test]
fn connections_are_bounded_while_tables_stay_open_and_close_with_the_session() {
    let (url, opened, closed) = web_server();
    let connections = Connections::for_session();
    let tables: Vec<_> = (0..10).map(|number| storage_named(&format!("agent-{number}"), &connections)).collect();
    for table in &tables {
        assert_eq!(table.read(&url).unwrap(), "hi");
    }
    assert_eq!(opened.try_iter().count(), 10);
    (0..6).for_each(|_| closed.recv_timeout(PATIENCE).unwrap());

    // The first table's client was dropped, and is built again.
    assert_eq!(tables[0].read(&url).unwrap(), "hi");
    drop((tables, connections));
    (0..5).for_each(|_| closed.recv_timeout(PATIENCE).unwrap());
}

#[test]
fn making_a_client_installs_no_tls_provider() {
    let (url, ..) = web_server();
    assert_eq!(storage_named("agent", &Connections::for_session()).read(&url).unwrap(), "hi");
    assert!(rustls::crypto::CryptoProvider::get_default().is_none());
}

#[test]
fn tables_with_equal_options_share_a_connection() {
    let (url, opened, _) = web_server();
    let connections = Connections::for_session();
    for _ in 0..20 {
        assert_eq!(storage_named("agent", &connections).read(&url).unwrap(), "hi");
    }
    // A request may start just before the last one's connection is handed back.
    assert!(opened.try_iter().count() < 10);
}
