package io.jmpi.runtime.bridge;

import io.jmpi.mtl.Operation;
import io.jmpi.runtime.coll.CollModule;
import io.jmpi.runtime.comm.CommContext;
import io.jmpi.runtime.datatype.BufferRef;
import io.jmpi.runtime.datatype.TypeMap;
import io.jmpi.runtime.op.TypedOp;
import io.jmpi.runtime.p2p.P2pModule;
import io.jmpi.runtime.rank.Rank;
import io.jmpi.runtime.window.WindowCore;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Unwraps and wraps the API's objects, as the JDK's {@code SharedSecrets} does. The API lies above this package, so the
 * type parameters stand for its {@code MpiBuffer}, {@code Datatype}, {@code Op}, {@code Communicator}, {@code Request}
 * and {@code Window}.
 */
public abstract class ApiBridge<B, D, O, C, R, W> {
    private static @Nullable ApiBridge<?, ?, ?, ?, ?, ?> installed;

    /** The API calls this once, when its class {@code Datatype} is initialised. */
    public final void install() {
        synchronized (ApiBridge.class) {
            if (installed != null) {
                throw new IllegalStateException("the bridge " + installed + " is installed already");
            }
            installed = this;
        }
    }

    public static synchronized ApiBridge<?, ?, ?, ?, ?, ?> installed() {
        return Objects.requireNonNull(installed);
    }

    public abstract BufferRef refOf(B buffer);

    public abstract B withoutStream(B buffer);

    public abstract TypeMap mapOf(D type);

    public abstract TypedOp typedOp(O op, D type);

    public abstract Rank rankOf(C communicator);

    public abstract P2pModule<?, ?> p2pOf(C communicator);

    public abstract CollModule collOf(C communicator);

    public abstract P2pModule<?, ?> p2pOfRequest(R request);

    public abstract @Nullable Operation operationOf(R request);

    public abstract WindowCore coreOf(W window);

    public abstract void detach(R request);

    public abstract D newDatatype(String name, TypeMap map);

    public abstract C newCommunicator(Rank rank, CommContext context);

    /** Makes the request of a send that is complete. */
    public abstract R newRequest(C communicator, B message, int tag);
}
