package io.jmpi.compat.comm;

import static io.jmpi.compat.base.ErrorClass.ERR_OTHER;

import io.jmpi.Communicator;
import io.jmpi.Message;
import io.jmpi.MpiBuffer;
import io.jmpi.runtime.bootstrap.protocol.CommunicatorId;
import io.jmpi.runtime.spi.RuntimeAccess;
import io.jmpi.sys.FieldReader;
import io.jmpi.sys.FieldWriter;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Carries the messages of calls that involve only some ranks of a communicator, and so cannot use its collectives. They
 * travel on a communicator that the program cannot receive from, and each is matched by its sender and its whole {@link
 * Topic}. Ranks are those of the job. Thread-safe.
 */
public final class SubgroupChannel {

    private final Communicator control;

    /** Messages that have been received, but that no call has asked for yet. Guarded by this. */
    private final Map<SenderTopic, ArrayDeque<byte[]>> arrived = new HashMap<>();

    /** The ranks that a thread is receiving from, on behalf of all threads. Guarded by this. */
    private final Set<Integer> beingRead = new HashSet<>();

    /** Topics whose call gave up halfway. A later call could take a message that was meant for that one. */
    private final Set<Topic> abandoned = ConcurrentHashMap.newKeySet();

    /** Which call a message belongs to: its kind, and the communicator and the tag that the program gave it. */
    public record Topic(int call, CommunicatorId communicator, int tag) {
        static Topic ofCreateGroup(Communicator parent, int tag) {
            return new Topic(0, RuntimeAccess.idOf(parent), tag);
        }

        public static Topic ofCreateIntercomm(Communicator peers, int tag) {
            return new Topic(1, RuntimeAccess.idOf(peers), tag);
        }
    }

    private record SenderTopic(int source, Topic topic) {}

    SubgroupChannel(Communicator control) {
        this.control = control;
    }

    /** Does not wait for the receiver. */
    public void send(int destination, Topic topic, byte[] body) {
        checkNotAbandoned(topic);
        byte[] message = new FieldWriter()
                .putInt(topic.call)
                .putInt(topic.communicator.leader())
                .putLong(topic.communicator.context())
                .putInt(topic.tag)
                .putBytes(body)
                .toByteArray();
        RuntimeAccess.detach(control.isend(MpiBuffer.of(message), destination, Job.SUBGROUP_TAG));
    }

    public byte[] receive(int source, Topic topic) {
        checkNotAbandoned(topic);
        try {
            return await(new SenderTopic(source, topic));
        } catch (RuntimeException e) {
            abandoned.add(topic);
            throw e;
        }
    }

    /** Receives a control message of any length. */
    public static FieldReader fieldsOf(Message message) {
        byte[] bytes = new byte[Math.toIntExact(message.status().byteSize())];
        message.recv(MpiBuffer.of(bytes));
        return new FieldReader(bytes);
    }

    private void checkNotAbandoned(Topic topic) {
        if (abandoned.contains(topic)) {
            throw ERR_OTHER.error("an earlier call with this communicator and the tag " + topic.tag
                    + " failed halfway; give another tag");
        }
    }

    private byte[] await(SenderTopic key) {
        while (true) {
            byte[] body = takeOrBecomeReader(key);
            if (body != null) {
                return body;
            }
            try {
                read(key.source);
            } finally {
                stopReading(key.source);
            }
        }
    }

    /** Returns null if the caller is to read the sender's next message. */
    private synchronized byte @Nullable [] takeOrBecomeReader(SenderTopic key) {
        while (true) {
            ArrayDeque<byte[]> bodies = arrived.get(key);
            if (bodies != null) {
                if (bodies.size() == 1) {
                    arrived.remove(key);
                }
                return bodies.removeFirst();
            }
            if (beingRead.add(key.source)) {
                return null;
            }
            try {
                wait();
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw ERR_OTHER.error("the call was interrupted while it waited for rank " + key.source, e);
            }
        }
    }

    private void read(int source) {
        FieldReader header = fieldsOf(control.mprobe(source, Job.SUBGROUP_TAG));
        Topic topic =
                new Topic(header.getInt(), new CommunicatorId(header.getInt(), header.getLong()), header.getInt());
        synchronized (this) {
            arrived.computeIfAbsent(new SenderTopic(source, topic), _ -> new ArrayDeque<>())
                    .add(header.getBytes());
        }
    }

    private synchronized void stopReading(int source) {
        beingRead.remove(source);
        notifyAll();
    }
}
