package mpi;

import static io.jmpi.compat.base.ErrorClass.ERR_RMA_RANGE;
import static io.jmpi.compat.base.ErrorClass.ERR_RMA_SYNC;
import static mpi.Datatype.typedBuffer;

import io.jmpi.compat.base.MpiError;
import io.jmpi.compat.comm.Pending;
import io.jmpi.compat.comm.WinHandle;
import java.nio.Buffer;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The one-sided accesses of {@link Win}. See {@link CommState} for why they are not final. */
abstract class WinAccessCalls {
    final Errors errors = new Errors(Errhandler.FATAL);

    abstract WinHandle handle();

    public void put(
            @Nullable Buffer origin,
            int orgCount,
            Datatype orgType,
            int targetRank,
            int targetDisp,
            int targetCount,
            Datatype targetType)
            throws MPIException {
        run(open -> open.put(
                typedBuffer(origin, orgCount, orgType),
                target(targetRank, targetDisp, targetCount, targetType),
                false));
    }

    public Request rPut(
            @Nullable Buffer origin,
            int orgCount,
            Datatype orgType,
            int targetRank,
            int targetDisp,
            int targetCount,
            Datatype targetType)
            throws MPIException {
        return request(open -> open.put(
                typedBuffer(origin, orgCount, orgType), target(targetRank, targetDisp, targetCount, targetType), true));
    }

    public void get(
            @Nullable Buffer origin,
            int orgCount,
            Datatype orgType,
            int targetRank,
            int targetDisp,
            int targetCount,
            Datatype targetType)
            throws MPIException {
        run(open -> open.get(
                typedBuffer(origin, orgCount, orgType),
                target(targetRank, targetDisp, targetCount, targetType),
                false));
    }

    public Request rGet(
            @Nullable Buffer origin,
            int orgCount,
            Datatype orgType,
            int targetRank,
            int targetDisp,
            int targetCount,
            Datatype targetType)
            throws MPIException {
        return request(open -> open.get(
                typedBuffer(origin, orgCount, orgType), target(targetRank, targetDisp, targetCount, targetType), true));
    }

    public void accumulate(
            @Nullable Buffer origin,
            int orgCount,
            Datatype orgType,
            int targetRank,
            int targetDisp,
            int targetCount,
            Datatype targetType,
            Op op)
            throws MPIException {
        run(open -> open.accumulate(
                typedBuffer(origin, orgCount, orgType),
                target(targetRank, targetDisp, targetCount, targetType),
                Op.update(op, Datatype.geometryOf(targetType)),
                false));
    }

    public Request rAccumulate(
            @Nullable Buffer origin,
            int orgCount,
            Datatype orgType,
            int targetRank,
            int targetDisp,
            int targetCount,
            Datatype targetType,
            Op op)
            throws MPIException {
        return request(open -> open.accumulate(
                typedBuffer(origin, orgCount, orgType),
                target(targetRank, targetDisp, targetCount, targetType),
                Op.update(op, Datatype.geometryOf(targetType)),
                true));
    }

    public void getAccumulate(
            @Nullable Buffer origin,
            int orgCount,
            Datatype orgType,
            Buffer resultAddr,
            int resultCount,
            Datatype resultType,
            int targetRank,
            int targetDisp,
            int targetCount,
            Datatype targetType,
            Op op)
            throws MPIException {
        run(open -> open.getAccumulate(
                typedBuffer(origin, orgCount, orgType),
                typedBuffer(resultAddr, resultCount, resultType),
                target(targetRank, targetDisp, targetCount, targetType),
                Op.update(op, Datatype.geometryOf(targetType)),
                false));
    }

    public Request rGetAccumulate(
            @Nullable Buffer origin,
            int orgCount,
            Datatype orgType,
            Buffer resultAddr,
            int resultCount,
            Datatype resultType,
            int targetRank,
            int targetDisp,
            int targetCount,
            Datatype targetType,
            Op op)
            throws MPIException {
        return request(open -> open.getAccumulate(
                typedBuffer(origin, orgCount, orgType),
                typedBuffer(resultAddr, resultCount, resultType),
                target(targetRank, targetDisp, targetCount, targetType),
                Op.update(op, Datatype.geometryOf(targetType)),
                true));
    }

    public void fetchAndOp(
            @Nullable Buffer origin, Buffer resultAddr, Datatype dataType, int targetRank, int targetDisp, Op op)
            throws MPIException {
        getAccumulate(origin, 1, dataType, resultAddr, 1, dataType, targetRank, targetDisp, 1, dataType, op);
    }

    public void compareAndSwap(
            Buffer origin, Buffer compareAddr, Buffer resultAddr, Datatype targetType, int targetRank, int targetDisp)
            throws MPIException {
        run(open -> open.compareAndSwap(
                typedBuffer(origin, 1, targetType),
                typedBuffer(compareAddr, 1, targetType),
                typedBuffer(resultAddr, 1, targetType),
                target(targetRank, targetDisp, 1, targetType)));
    }

    final void run(Consumer<WinHandle> body) throws MPIException {
        query(open -> {
            body.accept(open);
            return open;
        });
    }

    private Request request(Function<WinHandle, Pending> access) throws MPIException {
        return new Request(errors, Request.StatusMaker.OTHER, query(access));
    }

    final <T extends @Nullable Object> T query(Function<WinHandle, T> body) throws MPIException {
        try {
            return body.apply(handle());
        } catch (IllegalStateException e) {
            throw errors.raise(MpiError.as(ERR_RMA_SYNC, e));
        } catch (IndexOutOfBoundsException e) {
            throw errors.raise(MpiError.as(ERR_RMA_RANGE, e));
        } catch (RuntimeException e) {
            throw errors.raise(e);
        }
    }

    private static WinHandle.TargetBuffer target(int rank, int displacement, int count, Datatype type) {
        return new WinHandle.TargetBuffer(rank, displacement, count, Datatype.geometryOf(type));
    }
}
