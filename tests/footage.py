"""Small image folders, videos and streams for tests."""

import threading
from contextlib import contextmanager, suppress
from fractions import Fraction
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import av
import cv2
import numpy as np


def write_image(path, image):
    path.parent.mkdir(parents=True, exist_ok=True)
    image = image[..., ::-1] if image.shape[2:] == (3,) else image
    cv2.imencode(path.suffix, image)[1].tofile(path)
    return path


def write_images(folder, images):
    for number, image in enumerate(images, 1):
        write_image(folder / f"{number:06d}.png", image)
    return folder


def write_video(path, images, codec="libx264", *, stamps=None, pixels="yuv420p", **extras):
    """`stamps` are in hundredths of a second. Without them, the rate is 25 fps."""
    with av.open(str(path), "w", options=extras.get("container", {})) as container:
        stream = container.add_stream(codec, rate=25, options=extras.get("options", {}))
        stream.height, stream.width = images[0].shape[:2]
        stream.pix_fmt = pixels
        if stamps is not None:
            stream.codec_context.time_base = Fraction(1, 100)
        for index, image in enumerate(images):
            frame = av.VideoFrame.from_ndarray(image, "rgb24" if image.ndim == 3 else "gray16le")
            frame.pts = index if stamps is None else stamps[index]
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def numbered(count, shape=(48, 64)):
    """Images with a moving texture, whose number `number_of` can read after compression."""
    texture = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    texture = cv2.GaussianBlur(texture, (0, 0), 1)
    images = [np.roll(texture, number, axis=1) for number in range(count)]
    for number, image in enumerate(images):
        image[:8, :64] = np.repeat(255 * (number >> np.arange(8) & 1), 8)[:, None]
    return images


def number_of(image):
    return int((image[4, 4:64:8, 1] > 127) @ (1 << np.arange(8)))


@contextmanager
def served(chunks):
    """The host and port of a loopback server that answers with the bytes of `chunks()`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(404 if "missing" in self.path else 200)
            self.send_header("Content-Type", "multipart/x-mixed-replace;boundary=frame")
            self.end_headers()
            with suppress(OSError):
                for chunk in chunks():
                    self.wfile.write(chunk)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def motion_jpeg(images):
    """What a network camera sends."""
    for image in images:
        data = cv2.imencode(".jpg", image[..., ::-1])[1].tobytes()
        head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(data)}\r\n\r\n"
        yield head.encode() + data + b"\r\n"
