// Two ends of a stream in one process, on Node or Bare. Bytes take a turn of the event loop to cross.
function streamPair() {
  const ends = [[], []].map((listeners, side) => ({
    destroyed: false,
    on(event, listener) {
      listeners.push([event, listener])
      return this
    },
    emit(event, ...values) {
      for (const [name, listener] of listeners) if (name === event) listener(...values)
    },
    write(data) {
      setImmediate(() => this.destroyed || ends[1 - side].emit('data', data))
      return true
    },
    destroy() {
      for (const end of ends.filter(({ destroyed }) => !destroyed)) {
        end.destroyed = true
        setImmediate(() => end.emit('close'))
      }
    }
  }))
  return ends
}

module.exports = { streamPair }
