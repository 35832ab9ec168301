package io.jmpi.mtl;

/**
 * The routes to a rank of this host when both have accelerators. A payload between two device-only buffers goes through
 * libfabric's shm provider, which has the driver copy it from device to device. That is undefined for unified memory,
 * which like everything else is left to the {@link DirectRoute} or a stream.
 */
final class IpcRoute implements Route {
    private final DirectRoute direct;
    private final FabricRoute fabric;

    IpcRoute(DirectRoute direct, FabricRoute fabric) {
        this.direct = direct;
        this.fabric = fabric;
    }

    @Override
    public long expose(Send send) {
        boolean registered = fabric.hasIpcFor(send) && Exposure.has(fabric.expose(send), Exposure.REGISTERED);
        return registered ? Exposure.REGISTERED : direct.expose(send);
    }

    @Override
    public boolean tryAccept(Receive receive) {
        return Exposure.has(receive.exposure, Exposure.REGISTERED)
                ? fabric.hasIpcFor(receive) && fabric.tryAcceptUnstaged(receive)
                : direct.tryAccept(receive);
    }

    @Override
    public void onControl(int type, long frame) {
        (type == Wire.GRANT ? fabric : direct).onControl(type, frame);
    }

    @Override
    public int resume() {
        return direct.resume() + fabric.resume();
    }
}
