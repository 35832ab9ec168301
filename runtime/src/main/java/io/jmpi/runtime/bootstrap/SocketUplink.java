package io.jmpi.runtime.bootstrap;

import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.ProtocolException;
import java.net.Proxy;
import java.net.Socket;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A rank's connection to a {@link Coordinator}, with one thread that connects and then reads notices. It is a plain
 * socket because one connection gains nothing from Netty, which every rank would have to load.
 */
final class SocketUplink implements Uplink, Runnable {
    private static final int CONNECT_MILLIS = 60_000;
    private static final Duration FAREWELL = Duration.ofSeconds(10);
    private static final Duration LISTENER_GRACE = Duration.ofMillis(200);

    private final Ticket ticket;
    private final int rank;
    private final Inbox inbox;
    private final Socket socket = new Socket(Proxy.NO_PROXY);
    private final Thread reader;

    // Guarded by this.
    private @Nullable ByteArrayOutputStream heldUntilConnected = new ByteArrayOutputStream();
    private boolean readerInListener;
    private boolean ending;

    private SocketUplink(Ticket ticket, int rank, Inbox inbox) {
        this.ticket = ticket;
        this.rank = rank;
        this.inbox = inbox;
        this.reader =
                Thread.ofPlatform().name("jmpi-bootstrap-" + rank).daemon().unstarted(this);
    }

    /** Starts to connect. A failure to do so arrives in the inbox. */
    static SocketUplink open(Ticket ticket, int rank, Inbox inbox) {
        SocketUplink uplink = new SocketUplink(ticket, rank, inbox);
        uplink.reader.start();
        return uplink;
    }

    @Override
    public synchronized void send(Report report) {
        byte[] bytes = Wire.encode(report);
        if (heldUntilConnected != null) {
            heldUntilConnected.writeBytes(bytes);
            return;
        }
        try {
            socket.getOutputStream().write(bytes);
        } catch (IOException ignored) {
            // The reader finds the connection broken too, after any notice that says why.
        }
    }

    /** The coordinator confirms a last report by closing the connection. */
    @Override
    public void sendLast(Report report) {
        boolean readerIsBusy;
        synchronized (this) {
            ending = true;
            readerIsBusy = readerInListener;
            send(report);
        }
        if (readerIsBusy) {
            // The listener may be this very thread, or be waiting for a lock that this thread holds.
            awaitEndOfStream();
        } else {
            Threads.joinUninterruptibly(reader, FAREWELL);
        }
        closeSocket();
        Threads.joinUninterruptibly(reader, LISTENER_GRACE);
    }

    @Override
    public void run() {
        DataInputStream in;
        try {
            in = connect();
        } catch (IOException e) {
            end("cannot reach its coordinator at " + ticket.place() + " (" + describe(e)
                    + "); check that the ticket is current, that its Rendezvous is open,"
                    + " and that this host can reach that address");
            return;
        }
        try {
            boolean reading = true;
            while (reading) {
                reading = deliver(Wire.readNotice(in, ticket.size()));
            }
        } catch (IOException e) {
            end("lost the job's coordinator at " + ticket.place() + " (" + describe(e) + ")");
        }
    }

    private DataInputStream connect() throws IOException {
        // The slow steps come first, since the coordinator drops a connection that dawdles.
        byte[] nonce = Secret.nonce();
        byte[] hello = Wire.encode(new Report.Hello(Version.current(), rank));

        socket.connect(ticket.coordinator(), CONNECT_MILLIS);
        socket.setTcpNoDelay(true);
        socket.setKeepAlive(true);
        socket.setSoTimeout(CONNECT_MILLIS);
        DataInputStream in = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
        OutputStream out = socket.getOutputStream();
        authenticate(in, out, nonce);
        socket.setSoTimeout(0);
        synchronized (this) {
            out.write(hello);
            Objects.requireNonNull(heldUntilConnected).writeTo(out);
            heldUntilConnected = null;
        }
        return in;
    }

    private void authenticate(DataInputStream in, OutputStream out, byte[] nonce) throws IOException {
        byte[] challenge = new byte[Secret.NONCE_BYTES];
        in.readFully(challenge);
        out.write(nonce);
        out.write(ticket.secret().rankProof(challenge, nonce));
        byte[] proof = in.readNBytes(Secret.PROOF_BYTES);
        if (!MessageDigest.isEqual(ticket.secret().coordinatorProof(challenge, nonce), proof)) {
            throw new ProtocolException("what listens there does not share the ticket's secret");
        }
    }

    /** Returns false if {@link #sendLast} has taken the reading over meanwhile. */
    private boolean deliver(Notice notice) {
        synchronized (this) {
            if (ending) {
                return true;
            }
            readerInListener = true;
        }
        inbox.post(notice);
        inbox.dispatch();
        synchronized (this) {
            readerInListener = false;
            return !ending;
        }
    }

    private void end(String cause) {
        closeSocket();
        deliver(new Notice.Ended(cause));
    }

    private void awaitEndOfStream() {
        try (InputStream in = socket.getInputStream()) {
            socket.setSoTimeout((int) FAREWELL.toMillis());
            in.transferTo(OutputStream.nullOutputStream());
        } catch (IOException ignored) {
            // The coordinator is gone or silent, so there is nothing more to wait for.
        }
    }

    private void closeSocket() {
        try {
            socket.close();
        } catch (IOException ignored) {
            // The descriptor is released regardless.
        }
    }

    private static String describe(IOException e) {
        return e instanceof EOFException ? "the connection was closed" : String.valueOf(e.getMessage());
    }
}
