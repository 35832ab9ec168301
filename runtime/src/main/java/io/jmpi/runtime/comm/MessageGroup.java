package io.jmpi.runtime.comm;

import io.jmpi.btl.CompletionStatus;
import io.jmpi.mtl.Engine;
import io.jmpi.mtl.Operation;
import io.jmpi.mtl.ServiceRequest;
import java.util.List;

/** Several sends and receives that a program awaits as one request. It is done once all of them are. */
public final class MessageGroup extends ServiceRequest {
    private final Engine engine;
    private final List<Operation> messages;
    private final Owner owner;

    // These two need the engine's lock.
    private int unfinished;
    private CompletionStatus outcome = CompletionStatus.DONE;

    /** The call that has started the messages. */
    public interface Owner {
        String describe();

        /** Makes the remaining messages end after one has lost its peer. Any thread may run it, without the lock. */
        void onPeerLost();

        /** Throws if the call has failed. All of its messages are done. */
        void checkResult();
    }

    private MessageGroup(Engine engine, List<Operation> messages, Owner owner) {
        super(Engine.ANY_SOURCE, messages.stream().anyMatch(Operation::isConfined));
        this.engine = engine;
        this.messages = messages;
        this.owner = owner;
    }

    /** Groups messages that the calling thread has just started, and that the engine will not reuse. */
    public static MessageGroup of(Engine engine, List<Operation> messages, Owner owner) {
        try (var _ = engine.hold()) {
            MessageGroup group = new MessageGroup(engine, messages, owner);
            // The extra one ends a group that has no messages.
            group.unfinished = messages.size() + 1;
            for (Operation message : messages) {
                if (message.isDone()) {
                    group.onEnded(message.status());
                } else {
                    message.whenDone(() -> group.onEnded(message.status()));
                }
            }
            group.onEnded(CompletionStatus.DONE);
            return group;
        }
    }

    /** Whether a message that has ended with this status has lost its peer. */
    public static boolean losesPeer(CompletionStatus status) {
        return status == CompletionStatus.PEER_FAILED || status == CompletionStatus.PEER_LEFT;
    }

    public List<Operation> messages() {
        return messages;
    }

    public Owner owner() {
        return owner;
    }

    /** The group's status says only whether a rank, the communicator or the job is gone. The owner knows the rest. */
    private void onEnded(CompletionStatus status) {
        if (losesPeer(status) && outcome != CompletionStatus.PEER_FAILED) {
            outcome = CompletionStatus.PEER_FAILED;
            engine.runUnlocked(owner::onPeerLost, () -> {});
        } else if (outcome == CompletionStatus.DONE
                && (status == CompletionStatus.REVOKED || status == CompletionStatus.STOPPED)) {
            outcome = status;
        }
        if (--unfinished == 0) {
            finish(outcome, "");
        }
    }
}
