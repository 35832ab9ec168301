package io.jmpi.runtime.bootstrap.scheduler;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.nio.channels.Channels;
import org.jspecify.annotations.Nullable;

/** A client of PMI-1, the text protocol that MPICH's {@code mpiexec} and Slurm's {@code pmi2} plugin both serve. */
final class Pmi implements Scheduler {
    private static final String KEY = "jmpi-ticket";

    /** Blocks of (first node, nodes, ranks on each), all of which name node 0 alone. */
    private static final String ONE_HOST_MAPPING = "\\(vector(,\\(0,1,\\d+\\))++\\)";

    private final InputStream in;
    private final OutputStream out;
    private final int rank;
    private final int size;
    private final String space;

    Pmi(InputStream in, OutputStream out, int rank, int size) throws IOException {
        this.in = in;
        this.out = out;
        this.rank = rank;
        this.size = size;
        call("init pmi_version=1 pmi_subversion=1", "response_to_init").requireSuccess();
        this.space = call("get_my_kvsname", "my_kvsname").requireSuccess().text("kvsname");
    }

    /** Connects through the socket that this process has inherited as {@code PMI_FD}. */
    static Pmi overDescriptor(int descriptor, int rank, int size) throws IOException {
        InheritedSocket socket = new InheritedSocket(descriptor);
        return new Pmi(
                new BufferedInputStream(Channels.newInputStream(socket)), Channels.newOutputStream(socket), rank, size);
    }

    /** Connects to {@code PMI_PORT}, whose server tells the rank that goes with {@code PMI_ID}. */
    static Pmi overPort(String host, int port, int id) throws IOException {
        Socket socket = new Socket(Proxy.NO_PROXY);
        try {
            socket.connect(new InetSocketAddress(host, port));
            socket.setTcpNoDelay(true);
            InputStream in = new BufferedInputStream(socket.getInputStream());
            OutputStream out = socket.getOutputStream();
            send(out, "initack pmiid=" + id);
            PmiReply.read(in, "initack").requireSuccess();
            int size = PmiReply.read(in, "set").number("size");
            int rank = PmiReply.read(in, "set").number("rank");
            PmiReply.read(in, "set").text("debug");
            return new Pmi(in, out, rank, size);
        } catch (IOException e) {
            socket.close();
            throw e;
        }
    }

    @Override
    public int rank() {
        return rank;
    }

    @Override
    public int size() {
        return size;
    }

    @Override
    public boolean isOneHost() throws IOException {
        PmiReply mapping = get("PMI_process_mapping");
        return mapping.isSuccess() && mapping.text("value").matches(ONE_HOST_MAPPING);
    }

    @Override
    public String broadcast(@Nullable String text) throws IOException {
        if (text != null) {
            call("put kvsname=" + space + " key=" + KEY + " value=" + text, "put_result")
                    .requireSuccess();
        }
        call("barrier_in", "barrier_out").requireSuccess();
        return text != null ? text : get(KEY).requireSuccess().text("value");
    }

    /** There is no reply, and no field for the reason. */
    @Override
    public void abort(int exitCode, String reason) throws IOException {
        send(out, "abort exitcode=" + exitCode);
    }

    @Override
    public void finish() throws IOException {
        try (out) {
            call("finalize", "finalize_ack").requireSuccess();
        }
    }

    private PmiReply get(String key) throws IOException {
        return call("get kvsname=" + space + " key=" + key, "get_result");
    }

    private PmiReply call(String request, String reply) throws IOException {
        send(out, request);
        return PmiReply.read(in, reply);
    }

    /** In one write, since Slurm takes whatever one read returns for a whole request. */
    private static void send(OutputStream out, String request) throws IOException {
        out.write(("cmd=" + request + "\n").getBytes(ISO_8859_1));
    }
}
